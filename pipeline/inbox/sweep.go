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
	Left      int64 // could not be removed
	// Others counts the files that stay, and those that went by other means since the last sweep.
	Others retention.Standing
	// After describes the files that stay. It lacks some unless the sweep ReachedAll.
	After      Survey
	ReachedAll bool
}

// sweep is one call of Sweep.
type sweep struct {
	Swept
	inbox  *Inbox
	rules  *retention.Rules
	number int64
}

// Sweep destroys the files that have expired or were erased, with their notes
// and folders. One that cannot be removed does not keep the others.
//
// number is above zero, and must change exactly when account has written a ledger
// entry. Files are marked with it before they go, and forgotten after account, so
// that each is counted once wherever a sweep is killed.
func (ib *Inbox) Sweep(ctx context.Context, rules *retention.Rules, number int64, account func(Swept, error) error) error {
	var (
		w       = sweep{inbox: ib, rules: rules, number: number}
		files   = newSummaryBuilder(rules)
		changed []*section
		failure error
	)
	sections, unreached := ib.sections()
	for _, s := range sections {
		if ctx.Err() != nil {
			break
		}
		if summary := ib.summaryOf(&s, rules, rules.Now); summary != nil && (summary.RecheckAt.IsZero() || summary.RecheckAt.After(rules.Now)) {
			files.add(summary.Groups...)
			continue
		}
		if err := ib.load(&s, rules); err != nil {
			unreached = cmp.Or(unreached, err)
			continue
		}
		failure = cmp.Or(failure, w.sweepSection(&s))
		files.addUploads(&s)
		w.After.countSpared(&s, rules)
		if len(s.missing) > 0 {
			changed = append(changed, &section{dir: s.dir, records: s.records, summary: s.summary})
		} else if s.unsaved {
			failure = cmp.Or(failure, ib.save(&s))
		}
	}
	for i := range files.Groups {
		w.Others.Count(rules, rules.JudgeFiles(&files.Groups[i]), files.Groups[i].Files)
	}
	w.After.FileSummary, w.ReachedAll = files.FileSummary, unreached == nil && ctx.Err() == nil
	err := cmp.Or(ctx.Err(), stepError("sweep", cmp.Or(unreached, failure)))
	if unrecorded := account(w.Swept, err); unrecorded != nil {
		return cmp.Or(err, unrecorded)
	}
	for _, s := range changed {
		err = cmp.Or(err, stepError("sweep", ib.save(s)))
	}
	return err
}

// sweepSection leaves in s.uploads the uploads that stay.
func (w *sweep) sweepSection(s *section) (err error) {
	ib, rules := w.inbox, w.rules
	var due []*upload
	for _, u := range s.uploads {
		if s.mustDestroy(u.record, u.record.judge(rules), rules) {
			u.record.MarkedBySweep, due = w.number, append(due, u)
		} else if u.record.MarkedBySweep != 0 {
			u.record.MarkedBySweep, s.unsaved = 0, true
		}
	}
	if len(due) > 0 {
		_ = ib.save(s) // a full disk must not keep the files
	}
	left, err := ib.destroy(s, due)
	for _, u := range left {
		u.record.MarkedBySweep, s.unsaved = 0, true
	}
	w.Left += int64(len(left))
	for _, r := range s.missing {
		if state := r.judge(rules); r.MarkedBySweep == w.number && state.MustDestroy() {
			w.Destroyed = append(w.Destroyed, state)
		} else if r.MarkedBySweep == 0 && rules.IsOverdue(state) {
			w.Others.Count(rules, state, 1)
		}
	}
	s.dropMissing(rules.Now)
	ib.pruneEmpty(s, rules)
	if s.isDoneBatch() {
		s.summary, s.unsaved = ib.summarize(s, rules), true
	}
	return err
}

// destroy removes uploads of a section, and every note that has no upload. It
// gives those that it could not remove.
func (ib *Inbox) destroy(s *section, uploads []*upload) (left []*upload, err error) {
	gone := map[*upload]bool{}
	for _, u := range uploads {
		if removeErr := ib.remove(u); removeErr != nil {
			left, err = append(left, u), cmp.Or(err, removeErr)
		} else {
			gone[u] = true
		}
	}
	s.uploads = slices.DeleteFunc(s.uploads, func(u *upload) bool { return gone[u] })
	s.findMissing()
	if len(s.notes) == 0 {
		return left, err
	}
	needed := map[string]bool{}
	for _, u := range s.uploads {
		needed[noteOf(u.name())] = true
	}
	for _, note := range s.notes {
		if name := path.Join(s.dir, note); !needed[note] {
			err = cmp.Or(err, unlessGone(ib.root.Remove(name)))
			ib.prune(path.Dir(name))
		}
	}
	return left, err
}

// remove takes a database after its logs, because the record is found by the database's name.
func (ib *Inbox) remove(u *upload) error {
	for _, name := range slices.Backward(u.names) {
		if err := ib.root.RemoveAll(path.Join(u.folder(), name)); err != nil {
			return err
		}
	}
	ib.prune(u.folder())
	return nil
}

// dropMissing empties the records of the uploads that have gone. Of a failed
// upload, the arrival is remembered for a while, in case it is put back.
func (s *section) dropMissing(now time.Time) {
	for _, r := range s.missing {
		*r = record{Arrived: r.Arrived, AgeFrom: r.AgeFrom, RetentionDays: r.RetentionDays, Content: r.Content, contents: contents{Stamp: r.Stamp}}
	}
	s.records = slices.DeleteFunc(s.records, func(r *record) bool {
		drop := r.Names == nil && (r.Content == hash{} || now.After(r.start().AddDate(0, 0, 2*r.RetentionDays)))
		s.unsaved = s.unsaved || drop
		return drop
	})
}

// pruneEmpty does not wait with a folder whose name is the id of an erased person.
func (ib *Inbox) pruneEmpty(s *section, rules *retention.Rules) {
	erased := func(name string) bool {
		_, is := rules.ErasedSince(rules.Key.Person(strings.TrimSpace(name)), retention.OpenFrom)
		return is
	}
	for _, folder := range s.empty {
		if !s.isWaiting() || ib.hostNow().Sub(folder.changed).Abs() > keepEmptyFolderFor || slices.ContainsFunc(strings.Split(folder.name, "/"), erased) {
			ib.prune(path.Join(s.dir, folder.name))
		}
	}
	ib.prune(s.dir)
}
