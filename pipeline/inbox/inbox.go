// Package inbox keeps a folder of raw exports under the retention rules.
//
// Uploads wait anywhere in the folder. A run reads them in place, and then moves
// them to done/BATCH/ or failed/BATCH/ under the names that they had. What it
// learned is on disk before a file moves and until after the file has gone, so a
// crash at any point leaves nothing that the next sweep cannot judge.
//
// Callers keep Intake.File, Sweep and Selection.Destroy from running at once. No error names a
// file, since a name may hold an employee id.
package inbox

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"crumbs/model/ledger"
)

const (
	ownFolder    = ".crumbs"
	doneFolder   = "done"
	failedFolder = "failed"
	markerFile   = ownFolder + "/inbox.json"
	// An inbox may be a file system of its own.
	lostAndFound = "lost+found"
)

// ErrRefused says that a folder must not be used as this database's inbox.
var ErrRefused = errors.New("refused as an inbox")

// Marker ties an inbox to its database.
type Marker struct {
	ID       string            `json:"inbox"`
	Database ledger.DatabaseID `json:"database"`
}

// Inbox is an open inbox. It moves and removes nothing outside its folder.
type Inbox struct {
	Marker
	Path string // absolute
	root *os.Root
	// hostNow reads the clock that dates the files.
	hostNow func() time.Time
	// identified is what Identify found, by the first of a record's Names.
	identified map[hash]contents
}

// Inspect gives a folder's marker, or nil if an inbox could be made there. It
// changes nothing.
func Inspect(dir string) (*Marker, error) {
	text, err := os.ReadFile(filepath.Join(dir, markerFile))
	if err == nil {
		var marker Marker
		if json.Unmarshal(text, &marker) != nil || marker.ID == "" {
			return nil, fmt.Errorf("%s is %w: its %s is damaged; restore that, or name a new folder", dir, ErrRefused, markerFile)
		}
		return &marker, nil
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("open the inbox %s: %w", dir, withoutPath(err))
	}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("open the inbox %s: %w", dir, withoutPath(err))
	}
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() != ownFolder && e.Name() != lostAndFound }) {
		return nil, fmt.Errorf("%s is %w: it holds files and crumbs did not make it, and an inbox destroys its files; "+
			"name a new or empty folder, or read this one with `crumbs import`", dir, ErrRefused)
	}
	if liesInInbox(dir) {
		return nil, fmt.Errorf("%s is %w: it lies inside another, which would take its files; name a folder elsewhere", dir, ErrRefused)
	}
	return nil, nil
}

func liesInInbox(dir string) bool {
	dir, _ = filepath.Abs(dir) // without a working folder, making the inbox fails too
	for dir != filepath.Dir(dir) {
		if target, err := filepath.EvalSymlinks(dir); err == nil {
			dir = target
		}
		dir = filepath.Dir(dir)
		if _, err := os.Stat(filepath.Join(dir, markerFile)); err == nil {
			return true
		}
	}
	return false
}

// Open opens an inbox of the database. If the folder is absent or empty, it
// gives fs.ErrNotExist.
func Open(dir string, database ledger.DatabaseID) (*Inbox, error) {
	marker, err := Inspect(dir)
	switch {
	case err != nil:
		return nil, err
	case marker == nil:
		return nil, fs.ErrNotExist
	case marker.Database != database:
		return nil, fmt.Errorf("%s is %w: it belongs to database %s, and this is %s; check --data-dir and --database-url",
			dir, ErrRefused, marker.Database, database)
	}
	return open(dir, *marker)
}

// OpenOrCreate is Open that makes an inbox of an absent or empty folder.
func OpenOrCreate(dir string, database ledger.DatabaseID) (*Inbox, error) {
	ib, err := Open(dir, database)
	if !errors.Is(err, fs.ErrNotExist) {
		return ib, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("create the inbox: %w", err)
	}
	if ib, err = open(dir, Marker{ID: rand.Text(), Database: database}); err != nil {
		return nil, err
	}
	err = ib.replace(markerFile, func(lines *json.Encoder) error { return lines.Encode(ib.Marker) })
	if err == nil {
		err = errors.Join(ib.makeFolder(doneFolder), ib.makeFolder(failedFolder))
	}
	if err != nil {
		ib.Close()
		return nil, fmt.Errorf("mark the inbox %s: %w", dir, withoutPath(err))
	}
	return ib, nil
}

// open resolves links, so that an inbox has one path however it was named.
func open(dir string, marker Marker) (*Inbox, error) {
	ib := &Inbox{Marker: marker, hostNow: time.Now, identified: map[hash]contents{}}
	resolved, err := filepath.Abs(dir)
	if err == nil {
		ib.Path, err = filepath.EvalSymlinks(resolved)
	}
	if err == nil {
		ib.root, err = os.OpenRoot(ib.Path)
	}
	if err != nil {
		return nil, fmt.Errorf("open the inbox %s: %w", dir, withoutPath(err))
	}
	return ib, nil
}

// Close lets go of the folder.
func (ib *Inbox) Close() { _ = ib.root.Close() }

// OwnFolder is where crumbs keeps its own files in the inbox dir.
func OwnFolder(dir string) string { return filepath.Join(dir, ownFolder) }

// Encloses reports whether a path is an inbox, or lies in one.
func Encloses(path string) bool { return liesInInbox(filepath.Join(path, "file")) }
