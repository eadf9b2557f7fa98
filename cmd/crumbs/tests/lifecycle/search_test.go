package lifecycle_test

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/hex"
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crumbs/model/retention"
)

// places are the managed ones. Each shows all that it holds, with a name for it.
var places = []func(s *site, show func(where string, content []byte)){
	(*site).showDatabase,
	func(s *site, show func(string, []byte)) { s.showFiles(s.inboxDir(), show) },
	func(s *site, show func(string, []byte)) { s.showFiles(s.c.TempDir, show) },
	(*site).showQueue,
}

// sighting is a person's id in a managed place. Its date is zero unless it is part of a day's marker.
type sighting struct {
	day
	where string
}

// search looks once for each moment of the model, as it reads the whole database.
func (s *site) search() map[sighting]bool {
	if s.searched.Equal(s.now) {
		return s.found
	}
	s.searched, s.found = s.now, map[sighting]bool{}
	for _, place := range places {
		place(s, func(where string, content []byte) {
			for d := range sightings(content) {
				s.found[sighting{d, where}] = true
			}
		})
	}
	return s.found
}

// sightings gives each id in the content. Its date is zero unless it is part of a day's marker.
func sightings(content []byte) iter.Seq[day] {
	return func(yield func(day) bool) {
		for {
			before, after, ok := bytes.Cut(content, []byte(idMark))
			if !ok || len(after) == 0 {
				return
			}
			seen := day{person: idPrefix + string(after[:1])}
			const layout = time.DateOnly + ":" + idLetter
			if t, err := time.Parse(layout, string(before[max(0, len(before)-len(layout)):])); err == nil {
				seen.date = dateOf(t)
			}
			// The end of a page in the write-ahead log can cut an id short.
			if content = after; slices.Contains(people, seen.person) && !yield(seen) {
				return
			}
		}
	}
}

// showFiles shows names too, since a file or folder may be named after a person.
func (s *site) showFiles(dir string, show func(string, []byte)) {
	s.must(filepath.WalkDir(dir+"/", func(path string, entry fs.DirEntry, err error) error {
		show(path, []byte(path))
		if err == nil && entry.Type().IsRegular() {
			var f *os.File
			if f, err = os.Open(path); err == nil {
				defer f.Close()
				s.content.Reset()
				_, err = s.content.ReadFrom(f)
				show(path, unpacked(s.content.Bytes()))
			}
		}
		if path != dir+"/" && errors.Is(err, fs.ErrNotExist) {
			return nil // the server has removed it
		}
		return err
	}))
}

func (s *site) showDatabase(show func(string, []byte)) {
	if s.showFiles(s.c.DataDir, show); s.c.URL != "" {
		s.sql(`CHECKPOINT`)
		s.showFiles(s.databaseDir, show)
	}
}

// showQueue decrypts the backfill queue with the key that lies beside it.
func (s *site) showQueue(show func(string, []byte)) {
	secret, err := hex.DecodeString(s.sql(`SELECT encode(secret, 'hex') FROM crumbs.settings`)[0])
	s.must(err)
	key := (*retention.Key)(secret).Derive("backfill cipher")
	block, err := aes.NewCipher(key[:])
	s.must(err)
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	s.must(err)
	for _, value := range s.sql(`SELECT encode(settings, 'hex') FROM (SELECT settings FROM crumbs.backfills
		UNION ALL SELECT inputs FROM crumbs.backfill_batches UNION ALL SELECT details FROM crumbs.backfill_results) stored`) {
		encrypted, err := hex.DecodeString(value)
		s.must(err)
		plain, err := gcm.Open(nil, nil, encrypted, nil)
		s.must(err)
		show("the backfill queue", plain)
	}
}

// locate gives the path of each file in the inbox, by its name.
func (s *site) locate() map[string]string {
	paths := map[string]string{}
	s.must(filepath.WalkDir(s.inboxDir(), func(path string, _ fs.DirEntry, err error) error {
		paths[filepath.Base(path)] = path
		return err
	}))
	return paths
}

func (s *site) isInFailed(path string) bool {
	return strings.HasPrefix(path, filepath.Join(s.inboxDir(), "failed")+"/")
}
