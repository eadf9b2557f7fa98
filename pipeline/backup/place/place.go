// Package place stores the files of a backup.
package place

import (
	"context"
	"errors"
	"io"
	"strings"

	"crumbs/importers/bucket"
)

// Place is a flat set of named files. It is safe for concurrent use.
//
// A backup writes each file once under a new name, and replaces only its
// manifest. So a place needs neither renaming nor appending.
type Place interface {
	// String is the name that Parse takes to give this place on any host. It holds no password.
	String() string
	// Create makes the place if it is absent, and keeps other users out of it.
	Create(ctx context.Context) error
	// List gives every file, and what is left of writes that did not finish. A
	// place that is absent has none.
	List(ctx context.Context) ([]File, error)
	// Open gives fs.ErrNotExist if there is no such file.
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	// Write stores a file whole and durably or, if fill fails, not at all. Nothing
	// stays of an earlier file of that name.
	Write(ctx context.Context, name string, fill func(io.Writer) error) error
	// Remove destroys every version of the files. One that is absent is no error.
	Remove(ctx context.Context, names ...string) error
}

// File is an entry in a place.
type File struct {
	Name string
	Size int64
	// Unfinished marks what a killed Write has left. Remove takes it like any other.
	Unfinished bool
}

// Parse gives the place that a user has named. It need not exist.
func Parse(name string) (Place, error) {
	if bucket.IsURL(name) {
		return newPrefix(name)
	}
	if name == "" || strings.Contains(name, "://") {
		return nil, errors.New("a backup's place is the path of a folder, or s3://BUCKET/PREFIX")
	}
	return newFolder(name)
}
