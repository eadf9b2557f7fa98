package bucket

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/minio/minio-go/v7"

	"crumbs/importers/source"
	"crumbs/model/redact"
)

// ErrEmpty says that no object is at or below a location.
var ErrEmpty = errors.New("holds no object")

// Walk yields the inputs in the folder at, or else the object of that name, as
// source.Walk does on disk. An error is the last thing that it yields.
func (c *Client) Walk(ctx context.Context, at Location) iter.Seq2[source.Input, error] {
	return func(yield func(source.Input, error) bool) {
		found := false
		emit := func(in source.Input) bool {
			found = true
			return yield(c.Attach(in), nil)
		}
		var err error
		for in := range source.WalkListing(at.Folder().String(), c.objects(ctx, at.Folder(), true, &err)) {
			// After an error the last folders are incomplete, and a database may lack its log.
			if err == nil && !emit(in) {
				return
			}
		}
		if err == nil && !found && at != at.Folder() {
			stem := Location{at.Bucket, source.FamilyPrefix(at.Key)}
			if in, ok := source.FindListed(at.String(), c.objects(ctx, stem, false, &err)); ok && err == nil {
				emit(in)
				return
			}
		}
		if err == nil && !found {
			err = fmt.Errorf("%s %w", redact.Printable(at.String()), ErrEmpty)
		}
		if err != nil {
			yield(source.Input{}, err)
		}
	}
}

// objects lists the keys that start with at's, in order. A listing that breaks
// off goes on after the last key that it gave.
func (c *Client) objects(ctx context.Context, at Location, recursive bool, failure *error) iter.Seq[source.Object] {
	return func(yield func(source.Object) bool) {
		options := minio.ListObjectsOptions{Prefix: at.Key, Recursive: recursive}
		for more := true; more && *failure == nil; {
			var page []minio.ObjectInfo
			*failure = c.call(ctx, at, "s3:ListBucket", func(ctx context.Context) error {
				page, more = page[:0], false
				for info := range c.api.ListObjectsIter(ctx, at.Bucket, options) {
					if info.Err != nil {
						return info.Err
					}
					if page = append(page, info); recursive && len(page) == pageSize {
						more, options.StartAfter = true, info.Key
						break
					}
				}
				return ctx.Err()
			})
			for _, info := range page {
				// Consoles make an empty object for a folder.
				if !strings.HasSuffix(info.Key, "/") && !yield(source.Object{Name: Location{at.Bucket, info.Key}.String(), Size: info.Size, Tag: strings.Trim(info.ETag, `"`)}) {
					return
				}
			}
		}
	}
}

// pageSize is the most that S3 lists in one reply.
const pageSize = 1000

// Reach gives the error that Walk would start with, without listing a whole folder.
func (c *Client) Reach(ctx context.Context, at Location) (err error) {
	for range c.objects(ctx, at.Folder(), true, &err) {
		return err
	}
	if err == nil {
		for _, err := range c.Walk(ctx, at) {
			return err
		}
	}
	return err
}
