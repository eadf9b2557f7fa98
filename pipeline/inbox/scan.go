package inbox

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/zeebo/xxh3"

	"crumbs/importers/source"
	"crumbs/model/retention"
)

// upload is what moves and is destroyed as one: a file, a .cblite2 folder, or a
// SQLite file with its logs. Counts call it a file.
type upload struct {
	section *section
	dir     string   // in the section
	names   []string // in dir; a database comes before its logs
	record  *record

	inode      uint64
	stamp      uint64    // of its sizes and mtimes, which a move keeps
	changed    time.Time // the newest change to any of it
	arrived    time.Time // at the latest
	irregular  bool      // it is or holds a link, pipe or device
	incomplete bool      // it holds a file with a temporary name
}

// name is the path in the section, and so the one under which it was uploaded.
func (u *upload) name() string { return path.Join(u.dir, u.names[0]) }

func (u *upload) folder() string { return path.Join(u.section.dir, u.dir) }

// copyRecord comes before an import changes the record. After a crash in the middle
// of a move, a database and its logs are two uploads that share one.
func (u *upload) copyRecord() {
	u.record = new(*u.record)
	u.record.Days = slices.Clone(u.record.Days)
}

// emptyFolder may still be named after an employee.
type emptyFolder struct {
	name    string // in the section
	changed time.Time
}

// scan finds what lies in a folder of the section and below. moved is the newest
// change to the folders above: moving one in leaves the times of its files alone.
func (ib *Inbox) scan(s *section, dir string, entries []entry, moved time.Time) {
	var loose []entry
	for _, e := range entries {
		name := path.Join(dir, e.name)
		switch {
		case dir == "." && s.excludes(&e):
		case e.isFile() && strings.HasSuffix(e.name, noteSuffix):
			s.notes = append(s.notes, name)
		case e.isFolder() && !source.IsDatabaseFolder(e.name):
			switch inner, err := ib.list(path.Join(s.dir, name)); {
			case err != nil: // the import says what is wrong with it
				loose = append(loose, e)
			case len(inner) == 0:
				s.empty = append(s.empty, emptyFolder{name, e.changed()})
			default:
				ib.scan(s, name, inner, retention.Later(moved, e.changed()))
			}
		default:
			loose = append(loose, e)
		}
	}
	for _, family := range groupWithLogs(loose) {
		u := ib.newUpload(s, dir, family)
		u.arrived = retention.Later(u.changed, moved)
		s.uploads = append(s.uploads, u)
	}
}

// groupWithLogs puts each log with its database.
func groupWithLogs(entries []entry) (all [][]entry) {
	place := map[string]int{}
	var logs []entry
	for _, e := range entries {
		if key, suffix := source.FamilyOf(e.name); suffix != "" {
			logs = append(logs, e)
		} else {
			place[key], all = len(all), append(all, []entry{e})
		}
	}
	for _, log := range logs {
		key, _ := source.FamilyOf(log.name)
		if i, ok := place[key]; ok {
			all[i] = append(all[i], log)
		} else {
			all = append(all, []entry{log})
		}
	}
	return all
}

func (ib *Inbox) newUpload(s *section, dir string, family []entry) *upload {
	u := &upload{section: s, dir: dir, inode: family[0].stat.Ino}
	for _, e := range family {
		u.names = append(u.names, e.name)
	}
	ib.walk(u.folder(), family, func(_ string, e *entry) {
		u.changed = retention.Later(u.changed, e.changed())
		u.incomplete = u.incomplete || isTemporary(e.name)
		u.irregular = u.irregular || !e.isFile() && !e.isFolder()
		if e.isFile() {
			u.stamp = xxh3.Hash(fmt.Appendln(nil, u.stamp, e.stat.Size, e.stat.Mtim.Nano()))
		}
	})
	return u
}

// walk visits entries of dir and all that lies below them.
func (ib *Inbox) walk(dir string, entries []entry, visit func(dir string, e *entry)) {
	for i := range entries {
		e := &entries[i]
		if visit(dir, e); e.isFolder() {
			inner, _ := ib.list(path.Join(dir, e.name)) // the import reports what cannot be listed
			ib.walk(path.Join(dir, e.name), inner, visit)
		}
	}
}

// filesOf gives the paths of an upload's regular files in the inbox.
func (ib *Inbox) filesOf(u *upload) (files []string) {
	family, _ := ib.list(u.folder(), u.names...) // one that has gone is not moved either
	ib.walk(u.folder(), family, func(dir string, e *entry) {
		if e.isFile() {
			files = append(files, path.Join(dir, e.name))
		}
	})
	return files
}

// isUnchanged looks at the upload again.
func (ib *Inbox) isUnchanged(u *upload) bool {
	family, err := ib.list(u.folder(), u.names...)
	if err != nil || len(family) != len(u.names) {
		return false
	}
	now := ib.newUpload(u.section, u.dir, family)
	return now.inode == u.inode && now.stamp == u.stamp && now.changed.Equal(u.changed)
}

// needsImport reports whether an upload in a batch was put there by hand, or written to after it was moved.
func (u *upload) needsImport() bool { return u.stamp != u.record.Stamp || u.record.Read.IsZero() }

func (u *upload) hasTemporaryName() bool {
	return slices.ContainsFunc(strings.Split(u.name(), "/"), isTemporary)
}
