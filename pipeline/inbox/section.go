package inbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"
	"sync"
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
	summary *batchSummary // to be saved with the records
	unsaved bool          // the records differ from those on disk

	uploads []*upload
	missing []*record // those whose upload has gone since they were saved
	notes   []string
	empty   []emptyFolder
}

func (s *section) isWaiting() bool   { return s.dir == waitingDir }
func (s *section) isBatch() bool     { return strings.Contains(s.dir, "/") }
func (s *section) isFailed() bool    { return strings.HasPrefix(s.dir, failedFolder) }
func (s *section) isDoneBatch() bool { return s.isBatch() && !s.isFailed() }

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
func (ib *Inbox) sections() ([]section, error) {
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
	var all []section
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(dirs))) {
		all = append(all, section{dir: dir})
	}
	return all, err
}

// line is one line of a records file. The first of a batch may carry its summary.
type line struct {
	record
	Summary *batchSummary `json:"summary,omitempty"`
}

// eachLine ends at damage: an upload without a record gets a new one, and is read again.
func (ib *Inbox) eachLine(s *section) iter.Seq2[*line, error] {
	return func(yield func(*line, error) bool) {
		file, err := ib.root.Open(s.recordsFile())
		if err != nil {
			if unlessGone(err) != nil {
				yield(&line{}, err)
			}
			return
		}
		defer file.Close()
		for decoder := json.NewDecoder(file); ; {
			if l := new(line); decoder.Decode(l) != nil || !l.isSound() || !yield(l, nil) {
				return
			}
		}
	}
}

func (r *record) isSound() bool {
	return r.RetentionDays >= 1 && !slices.ContainsFunc(r.Days, func(days personDays) bool { return len(days.Dates) == 0 })
}

// load finds a section's uploads, and gives each a record that is up to date.
func (ib *Inbox) load(s *section, rules *retention.Rules) error {
	byName := map[hash]*record{}
	for l, err := range ib.eachLine(s) {
		if err != nil {
			return err
		}
		r := &l.record
		if r.Version == 0 && !r.Read.IsZero() {
			r.AllKnown = !s.isFailed()
		}
		s.records, s.unsaved = append(s.records, r), ib.refresh(r, rules) || s.unsaved
		for _, name := range r.Names {
			byName[name] = r
		}
	}
	entries, err := ib.list(s.dir)
	ib.scan(s, ".", entries, time.Time{})
	failedBefore := sync.OnceValue(ib.failedArrivals)
	for _, u := range s.uploads {
		names := s.nameHashes(u, &rules.Key)
		if u.record = byName[names[0]]; u.record == nil {
			u.record = ib.newRecord(u, rules, failedBefore())
			u.record.Names = names
			s.records, s.unsaved = append(s.records, u.record), true
		}
		r := u.record
		if found, ok := ib.identified[names[0]]; ok {
			r.contents, s.unsaved = found, true
		}
		// What was read is no longer all that the file holds. A waiting one may even be a new upload.
		if u.stamp != r.Stamp && s.isWaiting() {
			r.contents = contents{}
		} else if u.stamp != r.Stamp {
			r.AllKnown = false
		}
	}
	s.findMissing()
	return err
}

func (s *section) findMissing() {
	present := make(map[*record]bool, len(s.uploads))
	for _, u := range s.uploads {
		present[u.record] = true
	}
	s.missing = slices.DeleteFunc(slices.Clone(s.records), func(r *record) bool { return present[r] || r.Names == nil })
}

func (ib *Inbox) save(s *section) error {
	if len(s.records) == 0 {
		return unlessGone(ib.root.Remove(s.recordsFile()))
	}
	return ib.replace(s.recordsFile(), func(lines *json.Encoder) error {
		summary := s.summary
		for _, r := range s.records {
			if err := lines.Encode(line{*r, summary}); err != nil {
				return err
			}
			summary = nil
		}
		return nil
	})
}
