package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/model/retention"
	"crumbs/model/staff"
	"crumbs/pg"
	"crumbs/pipeline/backfill"
	"crumbs/pipeline/inboxes"
	"crumbs/pipeline/sources"
	"crumbs/pipeline/table"
)

// EraseRequest says whom to erase.
type EraseRequest struct {
	Employees []string
	// Exact confirms an id that has nothing stored, although one that is spelled nearly alike has
	// days.
	Exact  bool
	DryRun bool
}

// Erased is what the erasure of one employee destroyed or, in a preview, would destroy.
type Erased struct {
	Employee string `json:"employee"`
	// IDs are all that the roster has for the employee, if it has an entry.
	IDs         []string  `json:"ids,omitempty"`
	RosterEntry EntryFate `json:"rosterEntry,omitempty"`
	Days        int64     `json:"days"`
	// Held are the dates that a hold keeps. The first purge after its release
	// destroys them.
	Held []day.Date `json:"heldDates"`
	// Left are the days that a lock kept. The next purge destroys them.
	Left          int64              `json:"left"`
	Files         inboxes.SweptFiles `json:"files"`
	NearSpellings []string           `json:"nearSpellings,omitempty"`
	// Backfills were paused and may name the employee. They can no longer be resumed.
	Backfills int `json:"backfillsRemoved,omitempty"`
	// Sources hold the employee, or may. They are beyond an erasure's reach.
	Sources []sources.Holding `json:"sources"`

	// A preview has neither of these.
	Receipt string `json:"receipt,omitempty"`
	*Progress

	ids    []string           // never empty
	people []retention.Person // one for each of ids
	number int64
	entry  *staff.Entry // nil if the roster has none
}

// EntryFate is what an erasure does with a person's entry in the roster.
type EntryFate string

// The fates. A current employee's entry stays, because their rules still apply.
const (
	EntryErased EntryFate = "erased"
	EntryKept   EntryFate = "kept"
)

// IsEmpty reports whether no day and no file was found under the id.
func (e *Erased) IsEmpty() bool {
	return e.Days+e.Left+e.Files.Destroyed+e.Files.Held+e.Files.Left+e.Files.AwaitingRun == 0 && len(e.Held) == 0
}

// errErasureUnfinished says that something is left which no hold keeps.
var errErasureUnfinished = errors.New("the erasure is unfinished; it is on record, and needs no second `crumbs erase`")

// Erase destroys the employees' days in every managed copy, in one pass for all,
// and bars them from later imports. It gives no results if nothing was changed.
func Erase(ctx context.Context, db *pg.DB, request EraseRequest) ([]Erased, error) {
	ctx = pg.WithLockBudget(ctx, lockBudget)
	all, err := previewErasures(ctx, db, request)
	if err == nil && !request.DryRun {
		err = orderErasures(ctx, db, all)
	}
	if err != nil {
		return nil, fmt.Errorf("nothing was erased: %w", err)
	} else if request.DryRun {
		return all, nil
	}
	purged, err := destroyCopies(ctx, db)
	after := Inventory{skipLocked: true}
	unsurveyed := after.take(context.WithoutCancel(ctx), db)
	for i := range all {
		erased := &all[i]
		erased.Backfills = min(erased.Backfills, purged.Backfills)
		if unsurveyed == nil {
			erased.noteRemains(&after)
		} else {
			erased.Left, erased.Days = erased.Days, 0
			erased.Files.Left, erased.Files.Destroyed = erased.Files.Destroyed, 0
			erased.Progress = &Progress{State: retention.ErasureUnfinished, Remaining: []Leftover{}}
		}
		totals := ledger.Totals{Destroyed: erased.Days, Held: int64(len(erased.Held)), Left: erased.Left}
		err = recordEnd(ctx, db, ledger.Event{Kind: ledger.Erasure, Erasure: erased.number, Totals: &totals}, cmp.Or(err, unsurveyed))
	}
	if err == nil && slices.ContainsFunc(all, func(e Erased) bool { return e.State == retention.ErasureUnfinished }) {
		err = errErasureUnfinished
	}
	return all, err
}

// noteRemains corrects the preview's counts by what is still there.
func (e *Erased) noteRemains(after *Inventory) {
	e.Progress = new(after.progressOf(e.people...))
	e.Left, e.Files.Left = after.Copies[retention.Table].RemainsOf(e.people).Left, after.Copies[retention.Inboxes].RemainsOf(e.people).Left
	e.Files.Left = max(0, e.Files.Left-e.Files.AwaitingRun)
	e.Days, e.Files.Destroyed = max(0, e.Days-e.Left), max(0, e.Files.Destroyed-e.Files.Left)
}

// findErased gives an Erased for each person, however many of their ids were given.
func findErased(ctx context.Context, roster *pg.Roster, rules *retention.Rules, employees []string) (all []Erased, err error) {
	for _, employee := range employees {
		erased := Erased{Employee: employee, Held: []day.Date{}, ids: []string{employee}}
		entry, err := roster.Entry(ctx, employee)
		if err != nil {
			return nil, err
		} else if entry != nil {
			erased.entry, erased.ids, erased.IDs, erased.RosterEntry = entry, entry.IDs(), entry.IDs(), EntryKept
			if entry.HasLeft(day.DateOf(rules.Now, time.UTC)) {
				erased.RosterEntry = EntryErased
			}
		}
		erased.people = rules.Key.People(erased.ids)
		if !slices.ContainsFunc(all, func(other Erased) bool { return other.people[0] == erased.people[0] }) {
			all = append(all, erased)
		}
	}
	return all, nil
}

func idsOf(all []Erased) [][]string {
	ids := make([][]string, len(all))
	for i := range all {
		ids[i] = all[i].ids
	}
	return ids
}

func previewErasures(ctx context.Context, db *pg.DB, request EraseRequest) (all []Erased, err error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return nil, err
	}
	if all, err = findErased(ctx, db.Roster(rules), rules, request.Employees); err != nil {
		return nil, err
	}
	// A date that is locked must not keep the erasure from being ordered.
	matches, err := table.FindPeople(ctx, db, pg.Filter{OnBusy: func(day.Date) {}}, idsOf(all)...)
	if err != nil {
		return nil, err
	}
	for i, match := range matches {
		erased := &all[i]
		erased.NearSpellings = match.NearSpellings
		for _, row := range match.Days {
			if rules.Judge(row.ID, row.ExpiresAt).Held {
				erased.Held = append(erased.Held, row.ID.Date)
			} else {
				erased.Days++
			}
		}
		slices.Sort(erased.Held)
		rules = rules.Erasing(erased.people, match.LastDate())
	}
	inv := Inventory{Rules: rules, skipLocked: true, readUploads: true, watched: true}
	if err := inv.take(ctx, db); err != nil {
		return nil, err
	}
	backfills, err := backfill.Preview(ctx, db, rules)
	if err != nil {
		return nil, err
	}
	for i := range all {
		erased := &all[i]
		erased.Backfills = backfills.Naming(erased.people)
		files := inv.Copies[retention.Inboxes].RemainsOf(erased.people)
		erased.Sources = sources.HoldingsOf(rules, inv.sources, erased.people...)
		erased.Files = inv.files.NextSweep
		erased.Files.AwaitingRun = min(erased.Files.AwaitingRun, files.Left)
		erased.Files.Destroyed, erased.Files.Held = files.Left-erased.Files.AwaitingRun, files.Held
		if erased.IsEmpty() && len(erased.NearSpellings) > 0 && !request.Exact {
			return nil, fmt.Errorf("nothing is stored under %+q, but %+q has days; give the id as it is stored, or add --exact if these are two people",
				erased.Employee, erased.NearSpellings[0])
		}
	}
	return all, nil
}

// orderErasures hides the employees' days, marks them for destruction and bars
// them from imports. So an erasure that is interrupted is finished by the next purge.
func orderErasures(ctx context.Context, db *pg.DB, all []Erased) error {
	return db.Exclusively(ctx, func(tx *pg.Tx) error {
		// An erasure covers dates up to today, and later ones that are already stored. So imports of
		// those must finish first.
		today := day.DateOf(tx.Rules.Now, time.UTC)
		if err := tx.AwaitImportsOf(ctx, today+1, today+day.MaxDaysAhead); err != nil {
			return err
		}
		var lastLocked day.Date
		ahead, err := table.FindPeople(ctx, tx, pg.Filter{
			Dates: func(date day.Date) bool { return date > today }, OnBusy: func(date day.Date) { lastLocked = date },
		}, idsOf(all)...)
		for i := 0; err == nil && i < len(all); i++ {
			err = all[i].order(ctx, tx, max(ahead[i].LastDate(), lastLocked))
		}
		return err
	})
}

func (e *Erased) order(ctx context.Context, tx *pg.Tx, lastStored day.Date) (err error) {
	after := tx.Rules.Erasing(e.people, lastStored)
	if e.entry != nil {
		after = after.WithLeavers(after.LeaverChanges([]staff.Entry{*e.entry}))
	}
	erasures := after.Erasures
	through := map[string]day.Date{e.Employee: erasures[tx.Rules.Key.Person(e.Employee)].Through}
	for i, person := range e.people {
		through[e.ids[i]], err = erasures[person].Through, cmp.Or(err, tx.SaveErasure(ctx, person, erasures[person]))
	}
	if e.RosterEntry == EntryErased {
		err = cmp.Or(err, tx.MarkEntryErased(ctx, e.ids[0]))
	}
	if err = cmp.Or(err, tx.HideErased(ctx, through)); err != nil {
		return err
	}
	e.number = erasures[e.people[0]].Number
	head, err := tx.RecordChange(ctx, ledger.Event{Kind: ledger.ErasureOrdered, About: oplog.Employees(e.ids...), Erasure: e.number})
	e.Receipt = head.Receipt()
	return err
}
