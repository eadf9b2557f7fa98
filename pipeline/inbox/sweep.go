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
const keepEmptyFolderFor = time.Hour

// Swept is what a sweep did.
type Swept struct {
	Destroyed []retention.State
	Held      int64 // expired or erased, and kept by a hold
	Left      int64 // could not be removed
}

// Sweep destroys the files that have expired or were erased, with their notes and folders. One
// that cannot be removed does not keep the others.
//
// sweepNumber is above zero, and must change exactly when account has recorded a sweep.
// Files are marked with it before they go, and forgotten after account, so that
// each is counted once wherever a sweep is killed.
func (ib *Inbox) Sweep(ctx context.Context, rules *retention.Rules, sweepNumber int64, account func(Swept, error) error) error {
	var (
		swept   Swept
		changed []*section
	)
	sections, err := ib.sections()
	for i := 0; i < len(sections) && ctx.Err() == nil; i++ {
		s := new(*sections[i])
		if ib.nothingDueBy(s, rules, rules.Now) {
			continue
		}
		if unread := ib.load(s, rules); unread != nil {
			err = cmp.Or(err, unread)
			continue
		}
		before := len(swept.Destroyed)
		err = cmp.Or(err, ib.sweepSection(s, rules, sweepNumber, &swept))
		if len(swept.Destroyed) > before {
			changed = append(changed, &section{dir: s.dir, records: s.records})
		} else if s.unsaved {
			err = cmp.Or(err, ib.save(s))
		}
	}
	err = cmp.Or(ctx.Err(), stepError("sweep", err))
	if unrecorded := account(swept, err); unrecorded != nil {
		return cmp.Or(err, unrecorded)
	}
	for _, s := range changed {
		err = cmp.Or(err, stepError("sweep", ib.save(s)))
	}
	return err
}

func (ib *Inbox) sweepSection(s *section, rules *retention.Rules, sweepNumber int64, swept *Swept) (err error) {
	ib.markForDestruction(s, rules, sweepNumber)
	present, notes, erased := map[*record]bool{}, map[string]bool{}, false
	for _, u := range s.uploads {
		state := u.record.judge(rules)
		if s.mustDestroy(u.record, state, rules) {
			removeErr := ib.destroy(u)
			if removeErr == nil {
				continue
			}
			err = cmp.Or(err, removeErr)
			swept.Left++
		} else if state.Held && (state.Expired || state.Erased) {
			swept.Held++
		}
		present[u.record], erased = true, erased || state.Erased
		if len(s.notes) > 0 {
			notes[noteOf(u.name())] = true
		}
	}
	s.records = slices.DeleteFunc(s.records, func(r *record) bool {
		if present[r] {
			return false
		}
		if state := r.judge(rules); r.MarkedBySweep == sweepNumber && state.MustDestroy() {
			swept.Destroyed = append(swept.Destroyed, state)
		}
		return s.clearRecord(r, rules.Now)
	})
	for _, note := range s.notes {
		if name := path.Join(s.dir, note); !notes[note] {
			err = cmp.Or(err, unlessGone(ib.root.Remove(name)))
			ib.prune(path.Dir(name))
		}
	}
	ib.pruneEmpty(s, rules)
	if s.isBatch() && !s.isFailed() && !erased && err == nil {
		s.markChecked(erasuresDigest(rules))
	}
	return err
}

// mustDestroy lets a failed upload use most of the grace period. Nearly every phone
// export brings an expired day, and could otherwise never be retried. The next
// night's run is still in time.
func (s *section) mustDestroy(r *record, state retention.State, rules *retention.Rules) bool {
	const reprieve, night, mostWithRetries = 20 * time.Hour, 24 * time.Hour, 48 * time.Hour
	spared := s.isFailed() && !state.Erased && rules.Policy.Grace() > night &&
		rules.Now.Sub(r.Read) < reprieve && rules.Now.Sub(r.Arrived) < mostWithRetries
	return state.MustDestroy() && !spared
}

func (ib *Inbox) markForDestruction(s *section, rules *retention.Rules, sweepNumber int64) {
	var marked bool
	for _, u := range s.uploads {
		if s.mustDestroy(u.record, u.record.judge(rules), rules) {
			u.record.MarkedBySweep, marked = sweepNumber, true
		}
	}
	if marked {
		_ = ib.save(s) // a full disk must not keep the files
	}
}

func (s *section) markChecked(erasures uint64) {
	for _, r := range s.records {
		r.CheckedErasures, s.unsaved = erasures, s.unsaved || r.CheckedErasures != erasures
	}
}

// clearRecord empties the record of an upload that has gone, and reports whether
// to drop it. A failed upload keeps its arrival time in case it is put back.
func (s *section) clearRecord(r *record, now time.Time) bool {
	forget := r.Content == hash{} || now.After(r.Arrived.AddDate(0, 0, 2*r.RetentionDays))
	s.unsaved = s.unsaved || forget || r.Names != nil
	*r = record{Arrived: r.Arrived, RetentionDays: r.RetentionDays, Content: r.Content}
	return forget
}

// destroy removes a database after its logs, because the record is found by the database's name.
func (ib *Inbox) destroy(u *upload) error {
	for _, name := range slices.Backward(u.names) {
		if err := ib.root.RemoveAll(path.Join(u.folder(), name)); err != nil {
			return err
		}
	}
	ib.prune(u.folder())
	return nil
}

func (ib *Inbox) pruneEmpty(s *section, rules *retention.Rules) {
	erased := func(name string) bool {
		_, is := rules.Erasures[rules.Key.Person(strings.TrimSpace(name))]
		return is
	}
	for _, folder := range s.empty {
		if !s.isWaiting() || time.Since(folder.changed) > keepEmptyFolderFor || slices.ContainsFunc(strings.Split(folder.name, "/"), erased) {
			ib.prune(path.Join(s.dir, folder.name))
		}
	}
	ib.prune(s.dir)
}
