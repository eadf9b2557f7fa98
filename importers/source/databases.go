package source

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"crumbs/importers/cblite"
)

// databaseSet brings the databases of one archive together with their logs, in
// whichever order they come. A database waits in scratch space until its log
// has come or is known not to exist.
type databaseSet struct {
	*unpacker
	families map[string]*family
	order    []*family
	logs     map[string]bool // the keys of all logs in the archive; nil if unknown
	held     int64           // bytes in scratch space
}

// family is a database and its sidecars.
type family struct {
	key      string
	database *file
	hasLog   bool
	sidecars []file // counted by themselves if no database comes
	settled  bool   // the database was handed on, or it or its log was rejected
	dir      string
	size     int64
}

func (s *databaseSet) familyOf(f file) (*family, string) {
	key, suffix := FamilyOf(f.path)
	if s.families[key] == nil {
		if s.families == nil {
			s.families = map[string]*family{}
		}
		s.families[key] = &family{key: key}
		s.order = append(s.order, s.families[key])
	}
	return s.families[key], suffix
}

func (s *databaseSet) settled(f file) bool {
	key, _ := FamilyOf(f.path)
	return s.families[key] != nil && s.families[key].settled
}

// noteRejected notes that f was rejected. Without its log a database would give old
// data, and without its database a log is of no use.
func (s *databaseSet) noteRejected(f file) {
	if _, suffix := FamilyOf(f.path); suffix == walSuffix || suffix == "" && formatByName(unpackedName(f.path)) == phoneDatabase {
		family, _ := s.familyOf(f)
		s.settle(family)
	}
}

func (s *databaseSet) addDatabase(f file, content io.Reader) error {
	family, _ := s.familyOf(f)
	if f.inPlace {
		family.settled = true
		return s.emit(phoneEntry(f, f.path))
	}
	if family.settled && family.database == nil {
		return nil // its log was rejected in its name
	}
	if family.database != nil { // a tar can hold a name twice
		if err := s.release(family); err != nil {
			return err
		}
	}
	family.settled, family.database = false, &f
	return s.store(family, f, content, cblite.FileName)
}

func (s *databaseSet) addSidecar(f file, content io.Reader, isLog bool) error {
	family, suffix := s.familyOf(f)
	switch {
	case family.settled && isLog && family.database != nil:
		family.database, family.settled = nil, false // the log of a second copy, which may yet come
	case family.settled:
		return nil
	}
	family.sidecars = append(family.sidecars, f)
	if suffix != walSuffix {
		return nil
	}
	family.hasLog = true
	return s.store(family, f, content, cblite.FileName+walSuffix)
}

// store writes f under a name of our own, and hands the database on if it is whole.
func (s *databaseSet) store(family *family, f file, content io.Reader, name string) (err error) {
	if family.dir == "" {
		if family.dir, err = s.space.Dir(); err != nil {
			return err
		}
	}
	size, err := spool(filepath.Join(family.dir, name), content)
	family.size, s.held = family.size+size, s.held+size
	if failed, ok := errors.AsType[*failure](err); ok {
		s.settle(family)
		return s.reject(f, failed)
	} else if err != nil {
		return err
	}
	return s.releaseIfWhole(family)
}

// learnLogs tells the set of every log in the archive.
func (s *databaseSet) learnLogs(keys map[string]bool) error {
	s.logs = keys
	for _, family := range s.order {
		if err := s.releaseIfWhole(family); err != nil {
			return err
		}
	}
	return nil
}

func (s *databaseSet) releaseIfWhole(family *family) error {
	if family.database != nil && (family.hasLog || s.logs != nil && !s.logs[family.key]) {
		return s.release(family)
	}
	return nil
}

func (s *databaseSet) release(family *family) error {
	if family.settled {
		return nil
	}
	defer s.settle(family)
	return s.emit(phoneEntry(*family.database, filepath.Join(family.dir, cblite.FileName)))
}

func (s *databaseSet) settle(family *family) {
	if family.dir != "" {
		_ = os.RemoveAll(family.dir) // the space removes what is left when it closes
	}
	s.held -= family.size
	family.settled, family.hasLog, family.sidecars, family.dir, family.size = true, false, nil, "", 0
}

// dropIncomplete drops what waits in the folder where the archive broke off, as its
// other half may have been next.
func (s *databaseSet) dropIncomplete(folder string) {
	for _, family := range s.order {
		if strings.HasPrefix(folder+"/", path.Dir(family.key)+"/") || family.database == nil || s.logs[family.key] {
			s.settle(family)
		}
	}
}

// finish hands on what is left when the archive ends.
func (s *databaseSet) finish() error {
	for _, family := range s.order {
		if family.database != nil {
			if err := s.release(family); err != nil {
				return err
			}
		}
		for _, orphan := range family.sidecars {
			entry := orphan.entry()
			if database, suffix := sidecarOf(orphan.path); suffix == walSuffix && formatByName(database) == phoneDatabase {
				entry.Fault = new(faultLoneLog)
			}
			if err := s.emit(entry); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *databaseSet) clear() {
	for _, family := range s.order {
		s.settle(family)
	}
}

// phoneEntry names a database by its .cblite2 folder, if it is in one.
func phoneEntry(f file, sqlitePath string) Entry {
	entry := f.entry()
	entry.Format, entry.SQLitePath = phoneDatabase, sqlitePath
	folder, _ := path.Split(f.name) // Dir would clean the path as it was given
	if folder = strings.TrimRight(folder, "/"); entry.Claimed && IsDatabaseFolder(folder) && !IsDatabaseFolder(f.name) {
		entry.Name = folder
	}
	return entry
}

// spool copies content to a file in scratch space. An error of content is a *failure.
func spool(name string, content io.Reader) (size int64, err error) {
	out, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err == nil {
		size, err = io.Copy(struct{ io.Writer }{out}, content) // without ReadFrom, content's buffer serves
		err = errors.Join(err, out.Close())
	}
	if err != nil {
		return size, fmt.Errorf("unpack to a temporary folder (TMPDIR says where): %w", err)
	}
	return size, nil
}
