// Package inputs leads from the paths that a user gives, on disk or in buckets, to things to read.
package inputs

import (
	"context"
	"iter"
	"slices"

	"crumbs/importers/bucket"
	"crumbs/importers/source"
)

// Walk yields the inputs at and below paths, those on disk first. It ends at a
// bucket that cannot be listed, and then sets failure.
func Walk(ctx context.Context, paths []string, failure *error) iter.Seq[source.Input] {
	return func(yield func(source.Input) bool) {
		for in := range source.Walk(slices.DeleteFunc(slices.Clone(paths), bucket.IsURL)) {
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

// Reach makes sure that each bucket among paths can be listed and has something there.
func Reach(ctx context.Context, paths []string) error {
	for _, path := range paths {
		if !bucket.IsURL(path) {
			continue
		}
		client, at, err := bucket.Open(path)
		if err == nil {
			err = client.Reach(ctx, at)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
