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
	waitingDir = "."
	recordsExt = ".jsonl"
)

// section is a folder with records of its own: the inbox itself, a batch, or what
// someone has put straight into done/ or failed/.
type section struct {
	dir     string
	records []*record
	unsaved bool // the records differ from those on disk

	uploads []*upload
	notes   []string
	empty   []emptyFolder
}

func (s *section) isWaiting() bool { return s.dir == waitingDir }
func (s *section) isBatch() bool   { return strings.Contains(s.dir, "/") }
func (s *section) isFailed() bool  { return strings.HasPrefix(s.dir, failedFolder) }

// excludes reports whether an entry at the top of the section is not its own.
func (s *section) excludes(e *entry) bool {
	if s.isWaiting() {
		return e.isFolder() && slices.Contains([]string{ownFolder, doneFolder, failedFolder, lostAndFound}, e.name)
	}
	return !s.isBatch() && e.isFolder() && isBatchName(e.name)
}

func (s *section) recordsFile() string {
	if s.isWaiting() {
		return path.Join(ownFolder, "waiting"+recordsExt)
	}
	return path.Join(ownFolder, strings.Replace(s.dir, "/", "-", 1)+recordsExt)
}

// nameHashes identify an upload in the section's records. For a waiting upload
// they include the inode, because a new file may have last night's name.
func (s *section) nameHashes(u *upload, key *retention.Key) (hashes []hash) {
	var which []byte
	if s.isWaiting() {
		which = fmt.Append(nil, u.inode)
	}
	for _, name := range u.names {
		hashes = append(hashes, hash(key.Token([]byte(path.Join(u.dir, name)), which)))
	}
	return hashes
}

// sections lists the inbox's sections, including batches of which only the records are left.
func (ib *Inbox) sections() ([]*section, error) {
	dirs := []string{waitingDir}
	own, err := ib.list(ownFolder)
	if err != nil {
		return nil, err
	}
	areas, err := ib.list(".", doneFolder, failedFolder)
	for _, area := range areas {
		if !area.isFolder() {
			err = cmp.Or(err, errNoFolder)
			continue
		}
		dirs = append(dirs, area.name)
		batches, unlisted := ib.list(area.name)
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
	var all []*section
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		all = append(all, &section{dir: dir})
	}
	return all, err
}

// eachRecord yields a section's records, the first to expire first. It ends at
// damage: an upload without a record gets a new one, and is read again.
func (ib *Inbox) eachRecord(s *section) iter.Seq2[*record, error] {
	return func(yield func(*record, error) bool) {
		file, err := ib.root.Open(s.recordsFile())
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

// nothingDueBy reports whether no file in a batch of done/ is due by the given
// time. It reads only the first record, so that most batches cost little.
func (ib *Inbox) nothingDueBy(s *section, rules *retention.Rules, by time.Time) bool {
	if s.isBatch() && !s.isFailed() {
		for first, err := range ib.eachRecord(s) {
			return err == nil && first.CheckedErasures == erasuresDigest(rules) && !first.pullIn(rules) && first.expiry().After(by)
		}
	}
	return false
}

// erasuresDigest changes with every erasure, and is not zero.
func erasuresDigest(rules *retention.Rules) uint64 {
	return uint64((&retention.Rules{Key: rules.Key, Erasures: rules.Erasures}).Digest()) | 1
}

// load finds a section's uploads, and gives each a record that follows the policy.
func (ib *Inbox) load(s *section, rules *retention.Rules) error {
	byName := map[hash]*record{}
	for r, err := range ib.eachRecord(s) {
		if err != nil {
			return err
		}
		s.records, s.unsaved = append(s.records, r), r.pullIn(rules) || s.unsaved
		for _, name := range r.Names {
			byName[name] = r
		}
	}
	entries, err := ib.list(s.dir)
	ib.scan(s, ".", entries, time.Time{})
	for _, u := range s.uploads {
		names := s.nameHashes(u, &rules.Key)
		if u.record = byName[names[0]]; u.record == nil {
			u.record = newRecord(u, rules)
			u.record.Names = names
			s.records, s.unsaved = append(s.records, u.record), true
		}
	}
	return err
}

func (ib *Inbox) save(s *section) error {
	if len(s.records) == 0 {
		return unlessGone(ib.root.Remove(s.recordsFile()))
	}
	slices.SortFunc(s.records, func(a, b *record) int { return a.expiry().Compare(b.expiry()) })
	return ib.replace(s.recordsFile(), func(lines *json.Encoder) error {
		for _, r := range s.records {
			if err := lines.Encode(r); err != nil {
				return err
			}
		}
		return nil
	})
}
