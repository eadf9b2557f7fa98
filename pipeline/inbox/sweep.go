package inbox

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"crumbs/model/retention"
)

// An empty folder may have been made for an upload that is about to start.
const emptyFolderPatience = time.Hour

// Swept is what a sweep did.
type Swept struct {
	Destroyed []retention.State
	Held      int64 // expired or erased, and kept by a hold
	Left      int64 // could not be removed
}

// Sweep destroys the files that the rules doom, and all that names them. One
// that cannot be removed does not keep the others.
//
// turn is above zero, and must change exactly when account has recorded a sweep.
// Files are marked with it before they go, and forgotten after account, so that
// each is counted once wherever a sweep is killed.
func (b *Box) Sweep(ctx context.Context, rules *retention.Rules, turn int64, account func(Swept, error) error) error {
	var (
		swept   Swept
		changed []*shelf
	)
	shelves, err := b.shelves()
	for i := 0; i < len(shelves) && ctx.Err() == nil; i++ {
		s := new(*shelves[i])
		if b.isCalm(s, rules, rules.Now) {
			continue
		}
		if unread := b.load(s, rules); unread != nil {
			err = cmp.Or(err, unread)
			continue
		}
		before := len(swept.Destroyed)
		err = cmp.Or(err, b.sweepShelf(s, rules, turn, &swept))
		if len(swept.Destroyed) > before {
			changed = append(changed, &shelf{dir: s.dir, records: s.records})
		} else if s.stale {
			err = cmp.Or(err, b.save(s))
		}
	}
	err = cmp.Or(ctx.Err(), failure("sweep", err))
	if unrecorded := account(swept, err); unrecorded != nil {
		return cmp.Or(err, unrecorded)
	}
	for _, s := range changed {
		err = cmp.Or(err, failure("sweep", b.save(s)))
	}
	return err
}

func (b *Box) sweepShelf(s *shelf, rules *retention.Rules, turn int64, swept *Swept) (err error) {
	b.markDoomed(s, rules, turn)
	present, notes, erased := map[*record]bool{}, map[string]bool{}, false
	for _, u := range s.uploads {
		verdict := u.record.judge(rules)
		if s.mustGo(u.record, verdict, rules) {
			stuck := b.destroy(u)
			if stuck == nil {
				continue
			}
			err = cmp.Or(err, stuck)
			swept.Left++
		} else if verdict.Held && (verdict.Expired || verdict.Erased) {
			swept.Held++
		}
		present[u.record], erased = true, erased || verdict.Erased
		if len(s.notes) > 0 {
			notes[noteOf(u.name())] = true
		}
	}
	s.records = slices.DeleteFunc(s.records, func(r *record) bool {
		if present[r] {
			return false
		}
		if verdict := r.judge(rules); r.DoomedIn == turn && verdict.MustDestroy() {
			swept.Destroyed = append(swept.Destroyed, verdict)
		}
		return s.retire(r, rules.Now)
	})
	for _, note := range s.notes {
		if name := path.Join(s.dir, note); !notes[note] {
			err = cmp.Or(err, unlessGone(b.root.Remove(name)))
			b.prune(path.Dir(name))
		}
	}
	b.pruneEmpty(s, rules)
	if s.isBatch() && !s.isFailed() && !erased && err == nil {
		s.markSpared(erasuresOf(rules))
	}
	return err
}

// mustGo lets a failed upload use most of the grace period. Nearly every phone
// export brings an expired day, and could otherwise never be retried. The next
// night's run is still in time.
func (s *shelf) mustGo(r *record, verdict retention.State, rules *retention.Rules) bool {
	const reprieve, night, mostWithRetries = 20 * time.Hour, 24 * time.Hour, 48 * time.Hour
	spared := s.isFailed() && !verdict.Erased && rules.Policy.Grace() > night &&
		rules.Now.Sub(r.Read) < reprieve && rules.Now.Sub(r.Arrived) < mostWithRetries
	return verdict.MustDestroy() && !spared
}

func (b *Box) markDoomed(s *shelf, rules *retention.Rules, turn int64) {
	var marked bool
	for _, u := range s.uploads {
		if s.mustGo(u.record, u.record.judge(rules), rules) {
			u.record.DoomedIn, marked = turn, true
		}
	}
	if marked {
		_ = b.save(s) // a full disk must not keep the files
	}
}

func (s *shelf) markSpared(erasures uint64) {
	for _, r := range s.records {
		r.SparedBy, s.stale = erasures, s.stale || r.SparedBy != erasures
	}
}

// retire is for a record whose upload has gone, and reports whether it can go
// too. Of a failed upload, the arrival is remembered in case it is put back.
func (s *shelf) retire(r *record, now time.Time) bool {
	forget := r.Content == hash{} || now.After(r.Arrived.AddDate(0, 0, 2*r.RetentionDays))
	s.stale = s.stale || forget || r.Names != nil
	*r = record{Arrived: r.Arrived, RetentionDays: r.RetentionDays, Content: r.Content}
	return forget
}

// destroy takes a database last, as that is what the record is found by.
func (b *Box) destroy(u *upload) error {
	for _, name := range slices.Backward(u.names) {
		if err := b.root.RemoveAll(path.Join(u.folder(), name)); err != nil {
			return err
		}
	}
	b.prune(u.folder())
	return nil
}

func (b *Box) pruneEmpty(s *shelf, rules *retention.Rules) {
	erased := func(name string) bool {
		_, is := rules.Erasures[rules.Key.Person(strings.TrimSpace(name))]
		return is
	}
	for _, folder := range s.empty {
		if !s.isWaiting() || time.Since(folder.changed) > emptyFolderPatience || slices.ContainsFunc(strings.Split(folder.name, "/"), erased) {
			b.prune(path.Join(s.dir, folder.name))
		}
	}
	b.prune(s.dir)
}
