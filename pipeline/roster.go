package pipeline

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"crumbs/importers/roster"
	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/model/retention"
	"crumbs/model/staff"
	"crumbs/pg"
)

// rosterLockWait is how long a change of the roster waits for its readers.
const rosterLockWait = 10 * time.Second

// RosterChange is what loading a roster did or, in a preview, would do.
type RosterChange struct {
	Listed  int `json:"listed"`
	Added   int `json:"added"`
	Changed int `json:"changed"`
	// Kept are missing from the file, and have days or a hold. Dropped have neither.
	Kept    int `json:"kept"`
	Dropped int `json:"dropped"`
	// Erased are rows of leavers who were erased, and that are not loaded.
	Erased int `json:"erased"`
	// Before and After show a column that has been emptied.
	Before Coverage    `json:"before"`
	After  Coverage    `json:"after"`
	Groups []GroupSize `json:"groups"`
	// NewHolds extend holds in force to the other ids of their employees.
	NewHolds []retention.NamedHold `json:"newHolds"`
	// PartlyErased are the people of whose ids an erasure covers some, but not all.
	PartlyErased []string `json:"partlyErased"`
	Effect

	changesErased bool // the file shows that someone who was erased has left, or is back
}

// IsEmpty reports whether the file is the roster that is already stored.
func (c *RosterChange) IsEmpty() bool {
	return c.Added+c.Changed+c.Dropped+len(c.NewHolds) == 0 && !c.changesErased
}

// Coverage counts the entries that have each detail.
type Coverage struct {
	Zones     int `json:"timeZones"`
	Groups    int `json:"groups"`
	Dates     int `json:"dates"`
	Homes     int `json:"homes"`
	FormerIDs int `json:"formerIds"`
}

func coverageOf(entries []staff.Entry) (c Coverage) {
	count := func(n *int, has bool) {
		if has {
			*n++
		}
	}
	for _, e := range entries {
		count(&c.Zones, e.Zone != "")
		count(&c.Groups, e.Group != "")
		count(&c.Dates, e.Start != 0 || e.End != 0)
		count(&c.Homes, e.Home != nil)
		count(&c.FormerIDs, len(e.FormerIDs) > 0)
	}
	return c
}

// GroupSize shows a name that the policy spells in another way.
type GroupSize struct {
	Name      string `json:"name"`
	People    int    `json:"members"`
	HasPolicy bool   `json:"hasPolicy"`
}

func groupSizes(rules *retention.Rules, entries []staff.Entry) []GroupSize {
	byKey := map[string]GroupSize{}
	add := func(name string, people int) {
		size, met := byKey[staff.MatchKey(name)]
		if !met {
			size = GroupSize{Name: name, HasPolicy: !rules.Group(name).IsDefault()}
		}
		size.People += people
		byKey[staff.MatchKey(name)] = size
	}
	for _, group := range rules.Groups {
		if !group.IsDefault() {
			add(group.Name, 0)
		}
	}
	for _, entry := range entries {
		if entry.Group != "" {
			add(entry.Group, 1)
		}
	}
	sizes := slices.AppendSeq([]GroupSize{}, maps.Values(byKey))
	slices.SortFunc(sizes, func(a, b GroupSize) int { return cmp.Compare(a.Name, b.Name) })
	return sizes
}

// LoadRoster works out the effect of a new roster and, if apply is set, commits
// it together with what it does to stored days and to holds.
func LoadRoster(ctx context.Context, db *pg.DB, file *roster.File, apply bool) (change RosterChange, err error) {
	err = changeRules(ctx, db, apply, func(tx *pg.Tx) error { return change.load(ctx, tx, file, apply) })
	if err == nil && apply {
		err = db.ScrubWAL(ctx)
	}
	return change, err
}

func (c *RosterChange) load(ctx context.Context, tx *pg.Tx, file *roster.File, apply bool) error {
	old, err := tx.WholeRoster(ctx)
	if err != nil {
		return err
	}
	if err := file.CheckReplaces(old.Entries); err != nil {
		return err
	}
	listed, missing := staff.Update(old.Entries, slices.DeleteFunc(slices.Clone(file.Entries), tx.Rules.ErasedAsLeaver))
	// An erased leaver's row is not loaded, but its end date applies to an entry that is still kept.
	inFile := staff.NewIndex(file.Entries)
	for i := range missing {
		if row := inFile.Find(missing[i].ID); row != nil {
			missing[i].End = row.End
		}
	}
	leavers, err := judgeLeavers(ctx, tx, missing)
	if err != nil {
		return err
	}
	entries := slices.Concat(listed, leavers.kept)
	erasedLeavers := tx.Rules.LeaverChanges(file.Entries)
	before, after := regime{tx.Rules, staff.NewIndex(old.Entries)}, regime{tx.Rules.WithLeavers(erasedLeavers), staff.NewIndex(entries)}
	c.Listed, c.Kept, c.Dropped, c.Erased = len(listed), len(leavers.kept), len(missing)-len(leavers.kept), len(file.Entries)-len(listed)
	c.Before, c.After, c.Groups = coverageOf(old.Entries), coverageOf(entries), groupSizes(tx.Rules, entries)
	c.compare(before, entries)
	c.changesErased = len(erasedLeavers) > 0
	if c.NewHolds, err = holdsOnOtherIDs(ctx, tx, after.roster); err != nil {
		return err
	}
	// The new holds come first, as they keep days from being trimmed.
	if err := placeHolds(ctx, tx, c.NewHolds, apply); err != nil {
		return err
	}
	event := ledger.Event{Kind: ledger.RosterLoaded, About: oplog.Everyone, Roster: &ledger.Roster{Entries: len(entries), WithDates: c.After.Dates}}
	// A damaged roster is replaced even by a file that brings nothing new.
	if c.IsEmpty() && old.State == tx.Rules.Roster {
		return nil
	}
	if c.Effect, event.Rows, err = tighten(ctx, tx, before, after, apply); err != nil || !apply {
		return err
	}
	if err = cmp.Or(tx.ReplaceRoster(ctx, old, entries, rosterLockWait), tx.SetLeavers(ctx, erasedLeavers)); err != nil {
		return err
	}
	if err = tx.NoteKeptFor(ctx, leavers.keptFor); err == nil {
		_, err = tx.RecordChange(ctx, event)
	}
	return err
}

func (c *RosterChange) compare(before regime, entries []staff.Entry) {
	c.PartlyErased = []string{}
	// An empty list and a missing one are the same.
	tidy := func(e staff.Entry) staff.Entry {
		e.FormerIDs, e.EarlierIDs = slices.Concat(e.FormerIDs), slices.Concat(e.EarlierIDs)
		return e
	}
	for _, entry := range entries {
		var was *staff.Entry
		for _, id := range entry.IDs() {
			was = cmp.Or(was, before.roster.Find(id))
		}
		if was == nil {
			c.Added++
		} else if !reflect.DeepEqual(tidy(*was), tidy(entry)) {
			c.Changed++
		}
		if ids := entry.IDs(); (was == nil || len(was.IDs()) < len(ids)) && before.rules.ErasedInPart(ids) {
			c.PartlyErased = append(c.PartlyErased, entry.ID)
		}
	}
}

// ShowRoster gives every entry or, unless employee is empty, that person's. The ledger notes it first.
func ShowRoster(ctx context.Context, db *pg.DB, employee string) (entries []staff.Entry, err error) {
	about := oplog.Everyone
	err = db.Snapshot(ctx, func(view *pg.View) error {
		if employee == "" {
			whole, err := view.WholeRoster(ctx)
			entries = whole.Entries
			return err
		}
		entry, err := view.Roster().Entry(ctx, employee)
		if about = oplog.Employees(employee); entry != nil {
			entries, about = []staff.Entry{*entry}, oplog.Employees(entry.IDs()...)
		}
		return err
	})
	if err == nil {
		_, err = db.Record(ctx, ledger.Event{Kind: ledger.RosterShown, About: about})
	}
	if err != nil {
		return nil, err
	}
	return append([]staff.Entry{}, entries...), nil
}

// holdsOnOtherIDs gives the holds that it takes for each hold in force to cover all of its employee's ids.
func holdsOnOtherIDs(ctx context.Context, tx *pg.Tx, roster staff.Index) ([]retention.NamedHold, error) {
	type scope struct {
		employee, caseRef string
		from, to          day.Date
	}
	scopeOf := func(h retention.NamedHold) scope {
		from, to := h.Dates()
		return scope{day.Fold(h.Employee), h.Case, from, to}
	}
	holds, err := tx.Holds(ctx)
	held, more := map[scope]bool{}, []retention.NamedHold{}
	for _, hold := range holds {
		held[scopeOf(hold)] = true
	}
	for _, hold := range holds {
		entry := roster.Find(hold.Employee)
		if entry == nil {
			continue
		}
		for _, hold.Employee = range entry.IDs() {
			if !held[scopeOf(hold)] {
				hold.Number, hold.PlacedAt = 0, tx.Rules.Now
				held[scopeOf(hold)], more = true, append(more, hold)
			}
		}
	}
	return more, err
}
