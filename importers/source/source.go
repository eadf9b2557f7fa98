// Package source leads from the paths that a user gives to things to read. It
// walks folders, opens archives, tells formats apart by content, and keeps each
// phone database together with its write-ahead log.
package source

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"crumbs/importers/roster"
	"crumbs/importers/scratch"
	"crumbs/model/outcome"
)

// Input is one unit of work: a file, an archive or a phone database. Apart from
// its Origin it is plain data, which another machine can open as well.
type Input struct {
	Path   string // its name within Origin
	Folder string // the first folder below the path given
	Below  bool   // found in a folder, not named by the user
	Size   int64
	Inside roster.Inside // the folder below Folder, in case that is the owner's
	// Files is set for a .cblite2 folder and for a file that has a -wal, -shm or
	// -journal beside it: the database first, then those.
	Files []string
	// Objects describes each of Names, for an input that comes from a listing.
	Objects []Object
	// Share is set for a part of a zip, as Split gives it.
	Share  Share
	Origin Origin // nil is the disk; a queue stores the input without it
}

// Origin is where inputs lie.
type Origin interface {
	// Open opens one of in.Names. It and the file may fail with an *outcome.Fault,
	// or with a *remote.Error, which stops the import.
	Open(ctx context.Context, in Input, name string) (File, error)
	// Version changes whenever a file of the input does. ok is false if it might not.
	Version(in Input) (version []byte, ok bool)
}

// File is an open file of an input.
type File struct {
	io.ReadCloser
	Ranges *io.SectionReader // the same bytes in any order; nil for a pipe
	OnDisk bool              // SQLite can open it by its name

	format *Format // set if its content need not be asked
}

// Names lists the input's files. The content of the first says what the input is.
func (in Input) Names() []string {
	if len(in.Files) > 0 {
		return in.Files
	}
	return []string{in.Path}
}

// Open opens one of Names.
func (in Input) Open(ctx context.Context, name string) (File, error) {
	return cmp.Or[Origin](in.Origin, disk{}).Open(ctx, in, name)
}

// Version changes whenever a file of the input does. ok is false if it might not.
func (in Input) Version() (version []byte, ok bool) {
	version, ok = cmp.Or[Origin](in.Origin, disk{}).Version(in)
	if in.Share.Of > 0 {
		version = fmt.Append(version, in.Share)
	}
	return version, ok
}

// Entry is one file of an input. Reader and SQLitePath are valid only during the visit.
type Entry struct {
	Name   string // for messages: the path, then "/" and the member
	Base   string // the file's own name, without folders or a compression's extension
	Folder string // the input's, or else the first folder inside the archive
	Inside roster.Inside
	Format *Format // nil if there is nothing to read
	// Reader fails with an *outcome.Fault, with io.ErrUnexpectedEOF where packed
	// data is cut off, or with the context's error.
	Reader     io.Reader
	SQLitePath string         // set instead of Reader for a database; a log lies beside it
	Claimed    bool           // the name says that it is one of our formats
	Fault      *outcome.Fault // why there is nothing to read; nil if the file is not ours

	// Found says that the user did not name the file itself.
	Found bool
	// Otherwise is the fault of a file that looks like another app's positions,
	// should it turn out to hold none of our documents.
	Otherwise *outcome.Fault

	space *scratch.Space
}
