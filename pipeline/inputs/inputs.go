// Package inputs leads from the paths that a user gives, on disk or in buckets, to things to read.
package inputs

import (
	"context"
	"iter"
	"slices"

	"crumbs/importers/bucket"
	"crumbs/importers/gateway"
	"crumbs/importers/source"
)

// Walk yields the inputs at and below paths, those on disk first. It ends at a
// bucket that cannot be listed, and then sets failure. A gateway has no files to yield.
func Walk(ctx context.Context, paths []string, failure *error) iter.Seq[source.Input] {
	return func(yield func(source.Input) bool) {
		for in := range source.Walk(slices.DeleteFunc(slices.Clone(paths), IsRemote)) {
			if !yield(in) {
				return
			}
		}
		for _, path := range paths {
			if !bucket.IsURL(path) {
				continue
			}
			client, at, err := bucket.Open(path)
			if *failure = err; err != nil {
				return
			}
			for in, err := range client.Walk(ctx, at) {
				if *failure = err; err != nil || !yield(in) {
					return
				}
			}
		}
	}
}

// IsRemote reports whether a path names a bucket or a gateway.
func IsRemote(path string) bool { return bucket.IsURL(path) || gateway.IsURL(path) }

// Reach makes sure that a gateway answers, or that a bucket has something at the path.
func Reach(ctx context.Context, path string) error {
	if gateway.IsURL(path) {
		keyspace, err := gateway.Parse(path)
		if err == nil {
			_, err = keyspace.Changes(ctx, gateway.Query{Since: gateway.Start, Limit: 1})
		}
		return err
	}
	client, at, err := bucket.Open(path)
	if err != nil {
		return err
	}
	return client.Reach(ctx, at)
}
