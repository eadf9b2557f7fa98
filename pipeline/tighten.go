package pipeline

import (
	"context"
	"maps"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/model/staff"
	"crumbs/pg"
	"crumbs/pipeline/trim"
)

// Effect is what a new policy or roster does to stored days.
type Effect struct {
	PulledIn int64       `json:"pulledIn"`   // days that expire sooner
	Expiring int64       `json:"expireNow"`  // of those, days that expire at once
	Held     int64       `json:"keptByHold"` // of those, days that a hold keeps
	Removed  trim.Counts `json:"removed"`    // by the rules of collection
}

// regime is a policy together with a roster.
type regime struct {
	rules  *retention.Rules
	roster staff.Index
}

func (r regime) termsOf(_ context.Context, employee string) (day.Terms, error) {
	return r.rules.TermsOf(employee, r.roster.Find(employee))
}

// termsChange is how one employee's terms change.
type termsChange struct {
	before, after day.Terms
	person        retention.Person
}

// tightening brings the stored days from one regime to the next.
type tightening struct {
	Effect
	tx            *pg.Tx
	before, after regime
	apply         bool

	changes   map[string]*termsChange
	toShorten map[day.Date][]pg.RowMeta
	toTrim    map[day.Date][]string
	// people are those whose terms become stricter, by their new retention. Under 0 are those
	// whose rules of collection do.
	people map[int]map[retention.Person]bool
}

// tighten works out what stricter terms do to the stored days and, if apply is
// set, does it. No import may be writing. The caller records the rows.
func tighten(ctx context.Context, tx *pg.Tx, before, after regime, apply bool) (Effect, ledger.Rows, error) {
	t := tightening{
		tx: tx, before: before, after: after, apply: apply, changes: map[string]*termsChange{},
		toShorten: map[day.Date][]pg.RowMeta{}, toTrim: map[day.Date][]string{}, people: map[int]map[retention.Person]bool{},
	}
	if err := t.findDays(ctx); err != nil {
		return t.Effect, ledger.Rows{}, err
	}
	rows, err := t.pullIn(ctx)
	pass := trim.Pass{Tx: tx, TermsOf: after.termsOf, DryRun: !apply}
	for date, ids := range t.toTrim {
		if err == nil {
			err = pass.Date(ctx, date, ids)
		}
	}
	t.Removed = pass.Counts
	rows.Add(pass.Rows())
	if err == nil && apply {
		err = t.notePeople(ctx)
	}
	return t.Effect, rows, err
}

// findDays reads no document.
func (t *tightening) findDays(ctx context.Context) error {
	// Days whose forbidden points a hold has kept are judged again, since the new terms may allow
	// those points.
	due, failure := t.tx.TrimsDue(ctx)
	err := t.tx.EachRow(ctx, pg.Filter{}, func(row pg.RowMeta) {
		change, err := t.changeOf(ctx, row.ID.Employee)
		if err != nil {
			failure = err
			return
		}
		date, days := row.ID.Date, change.after.RetentionDays
		if days < change.before.RetentionDays && days < row.Basis.Days() {
			t.toShorten[date] = append(t.toShorten[date], row)
			// Raw files already expire by the default retention, so only a shorter one needs a note.
			if days < t.after.rules.Policy.RetentionDays {
				t.note(days, change.person)
			}
		}
		stricter := change.after.StricterThan(&change.before, date)
		if stricter {
			t.note(0, change.person)
		}
		if _, isDue := due[pg.TrimDue{Date: date, Person: change.person}]; stricter || isDue {
			t.toTrim[date] = append(t.toTrim[date], row.RawID)
		}
	})
	if err != nil {
		return err
	}
	return failure
}

func (t *tightening) changeOf(ctx context.Context, employee string) (_ *termsChange, err error) {
	if change := t.changes[employee]; change != nil {
		return change, nil
	}
	change := &termsChange{person: t.tx.Rules.Key.Person(employee)}
	if change.before, err = t.before.termsOf(ctx, employee); err == nil {
		change.after, err = t.after.termsOf(ctx, employee)
	}
	t.changes[employee] = change
	return change, err
}

func (t *tightening) note(days int, person retention.Person) {
	if t.people[days] == nil {
		t.people[days] = map[retention.Person]bool{}
	}
	t.people[days][person] = true
}

// pullIn gives stored days the expiry that they would get if they were imported
// under the new terms, unless they have an earlier one.
func (t *tightening) pullIn(ctx context.Context) (rows ledger.Rows, err error) {
	rules := t.tx.Rules
	for date, stored := range t.toShorten {
		near, err := t.tx.LastPoints(ctx, date)
		if err != nil {
			return rows, err
		}
		t.toShorten[date] = stored[:0]
		for _, row := range stored {
			old := day.Expiry{At: row.ExpiresAt.Unix(), Basis: row.Basis}
			expiry := old.Shortened(date, t.changes[row.ID.Employee].after.RetentionDays, near[row.ID])
			if expiry == old {
				continue
			}
			pulled := pg.RowMeta{ID: row.ID, ExpiresAt: time.Unix(expiry.At, 0), Basis: expiry.Basis, Seal: rules.Key.Reseal(row.Seal, row.ID, old, expiry)}
			if expiry.At < old.At && row.ExpiresAt.After(rules.Now) {
				t.count(rules.Judge(row.ID, pulled.ExpiresAt))
			}
			rows.Seal ^= pulled.Seal ^ row.Seal
			t.toShorten[date] = append(t.toShorten[date], pulled)
		}
	}
	isCut := len(t.toShorten) > 0 || t.after.rules.Policy.RetentionDays < rules.Policy.RetentionDays
	if rows.PulledIn = t.PulledIn; !t.apply || !isCut {
		return rows, nil
	}
	return rows, t.tx.SetExpiries(ctx, t.toShorten)
}

func (e *Effect) count(state retention.State) {
	e.PulledIn++
	if state.Expired {
		e.Expiring++
		if state.Held {
			e.Held++
		}
	}
}

// notePeople has the next sweep destroy the raw files that the old terms allowed.
func (t *tightening) notePeople(ctx context.Context) (err error) {
	rules := t.tx.Rules
	// A file expires within one retention period of its arrival, so notes older than two can go.
	forgetBefore := rules.Now.AddDate(0, 0, -2*rules.LongestEver())
	for days, people := range t.people {
		if err == nil {
			sorted := slices.SortedFunc(maps.Keys(people), retention.ComparePeople)
			err = t.tx.AddTightening(ctx, retention.Tightening{At: rules.Now, Days: days, People: sorted}, forgetBefore)
		}
	}
	return err
}
