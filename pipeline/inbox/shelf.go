package inbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"time"

	"crumbs/model/retention"
)

const (
	waitingShelf = "."
	recordsExt   = ".jsonl"
)

// shelf is a folder with records of its own: the inbox itself, a batch, or what
// someone has put straight into done/ or failed/.
type shelf struct {
	dir     string
	records []*record
	stale   bool // the records differ from those on disk

	uploads []*upload
	notes   []string
	empty   []emptyFolder
}

func (s *shelf) isWaiting() bool { return s.dir == waitingShelf }
func (s *shelf) isBatch() bool   { return strings.Contains(s.dir, "/") }
func (s *shelf) isFailed() bool  { return strings.HasPrefix(s.dir, failedFolder) }

// reserves reports whether an entry at the top of the shelf is not its own.
func (s *shelf) reserves(e *entry) bool {
	if s.isWaiting() {
		return e.isFolder() && slices.Contains([]string{ownFolder, doneFolder, failedFolder, lostAndFound}, e.name)
	}
	return !s.isBatch() && e.isFolder() && isBatchName(e.name)
}

func (s *shelf) recordsFile() string {
	if s.isWaiting() {
		return path.Join(ownFolder, "waiting"+recordsExt)
	}
	return path.Join(ownFolder, strings.Replace(s.dir, "/", "-", 1)+recordsExt)
}

// nameHashes stand for an upload in the shelf's records. Where uploads arrive,
// a name comes back night after night as a new file.
func (s *shelf) nameHashes(u *upload, key *retention.Key) (hashes []hash) {
	var which []byte
	if s.isWaiting() {
		which = fmt.Append(nil, u.inode)
	}
	for _, name := range u.names {
		hashes = append(hashes, hash(key.Token([]byte(path.Join(u.dir, name)), which)))
	}
	return hashes
}

// shelves lists them all, and batches of which only the records are left.
func (b *Box) shelves() ([]*shelf, error) {
	dirs := []string{waitingShelf}
	own, err := b.list(ownFolder)
	if err != nil {
		return nil, err
	}
	areas, err := b.list(".", doneFolder, failedFolder)
	for _, area := range areas {
		if !area.isFolder() {
			err = cmp.Or(err, errNoFolder)
			continue
		}
		dirs = append(dirs, area.name)
		batches, unlisted := b.list(area.name)
		err = cmp.Or(err, unlisted)
		for _, batch := range batches {
			if batch.isFolder() && isBatchName(batch.name) {
				dirs = append(dirs, path.Join(area.name, batch.name))
			}
		}
	}
	for _, file := range own {
		area, batch, _ := strings.Cut(strings.TrimSuffix(file.name, recordsExt), "-")
		if (area == doneFolder || area == failedFolder) && isBatchName(batch) {
			dirs = append(dirs, path.Join(area, batch))
		}
	}
	var all []*shelf
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		all = append(all, &shelf{dir: dir})
	}
	return all, err
}

// eachRecord yields a shelf's records, the first to expire first. It ends at
// damage: an upload without a record gets a new one, and is read again.
func (b *Box) eachRecord(s *shelf) iter.Seq2[*record, error] {
	return func(yield func(*record, error) bool) {
		file, err := b.root.Open(s.recordsFile())
		if err != nil {
			if unlessGone(err) != nil {
				yield(nil, err)
			}
			return
		}
		defer file.Close()
		for decoder := json.NewDecoder(file); ; {
			if r := new(record); decoder.Decode(r) != nil || r.RetentionDays < 1 || !yield(r, nil) {
				return
			}
		}
	}
}

// isCalm reports, from one record, that nothing in a batch of done/ was due by
// then. Most of an inbox is such batches.
func (b *Box) isCalm(s *shelf, rules *retention.Rules, by time.Time) bool {
	if s.isBatch() && !s.isFailed() {
		for first, err := range b.eachRecord(s) {
			return err == nil && first.SparedBy == erasuresOf(rules) && !first.pullIn(rules) && first.expiry().After(by)
		}
	}
	return false
}

// erasuresOf changes with every erasure, and is not zero.
func erasuresOf(rules *retention.Rules) uint64 {
	return uint64((&retention.Rules{Key: rules.Key, Erasures: rules.Erasures}).Digest()) | 1
}

// load finds a shelf's uploads, and gives each a record that follows the policy.
func (b *Box) load(s *shelf, rules *retention.Rules) error {
	byName := map[hash]*record{}
	for r, err := range b.eachRecord(s) {
		if err != nil {
			return err
		}
		s.records, s.stale = append(s.records, r), r.pullIn(rules) || s.stale
		for _, name := range r.Names {
			byName[name] = r
		}
	}
	entries, err := b.list(s.dir)
	b.scan(s, ".", entries, time.Time{})
	for _, u := range s.uploads {
		names := s.nameHashes(u, &rules.Key)
		if u.record = byName[names[0]]; u.record == nil {
			u.record = newRecord(u, rules)
			u.record.Names = names
			s.records, s.stale = append(s.records, u.record), true
		}
	}
	return err
}

func (b *Box) save(s *shelf) error {
	if len(s.records) == 0 {
		return unlessGone(b.root.Remove(s.recordsFile()))
	}
	slices.SortFunc(s.records, func(a, b *record) int { return a.expiry().Compare(b.expiry()) })
	return b.replace(s.recordsFile(), func(lines *json.Encoder) error {
		for _, r := range s.records {
			if err := lines.Encode(r); err != nil {
				return err
			}
		}
		return nil
	})
}
