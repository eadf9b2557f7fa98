// Package source leads from the paths that a user gives to things to read. It
// walks folders, opens archives, tells formats apart by content, and keeps each
// phone database together with its write-ahead log.
package source

import (
	"io"

	"crumbs/importers/roster"
	"crumbs/model/outcome"
)

// Input is one unit of work: a file, an archive or a phone database. It is
// plain data, and means the same on any machine that sees the same paths.
type Input struct {
	Path   string
	Folder string // the first folder below the path given
	Below  bool   // found in a folder, not named by the user
	Size   int64
	// Inside names the folder below Folder, in case that is the owner's.
	Inside roster.Inside
	// Files is set for a .cblite2 folder and for a file that has a -wal, -shm or
	// -journal beside it: the database first, then those.
	Files []string
}

// main is the file whose content says what the input is.
func (in Input) main() string {
	if len(in.Files) > 0 {
		return in.Files[0]
	}
	return in.Path
}

func (in Input) sidecars() []string { return in.Files[min(1, len(in.Files)):] }

// Format says which reader an entry is for.
type Format uint8

// The formats.
const (
	NotOurs Format = iota
	GPX
	JSON
	Phone
)

// Entry is one file of an input. Reader and SQLitePath are valid only during
// the visit.
type Entry struct {
	Name   string // for messages: the path, then "/" and the member
	Base   string // the file's own name, without folders, .gz or .zst
	Folder string // the input's, or else the first folder inside the archive
	Inside roster.Inside
	Format Format
	// Reader is set for GPX and JSON. It fails with an *outcome.Fault, with
	// io.ErrUnexpectedEOF where packed data is cut off, or with the context's error.
	Reader     io.Reader
	SQLitePath string         // set for Phone; a log lies beside it
	Claimed    bool           // the name says that it is one of our formats
	Fault      *outcome.Fault // if set, there is nothing to read
}
