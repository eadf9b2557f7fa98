package pipeline

import (
	"cmp"
	"context"
	"slices"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/model/staff"
	"crumbs/pg"
	"crumbs/pipeline/table"
	"crumbs/pipeline/trim"
)

// leavers says which entries must be kept of people who are no longer listed.
type leavers struct {
	kept    []staff.Entry
	keptFor map[string]day.ID // by current id, the day that keeps the entry longest
	// orphans are the stored days of people whose entries go.
	orphans []pg.TrimDue
}

// judgeLeavers keeps an entry for as long as the person has days or a hold.
func judgeLeavers(ctx context.Context, tx *pg.Tx, entries []staff.Entry) (leavers, error) {
	l := leavers{keptFor: map[string]day.ID{}}
	if len(entries) == 0 {
		return l, nil
	}
	people := make([][]string, len(entries))
	for i := range entries {
		people[i] = entries[i].IDs()
	}
	matches, err := table.FindPeople(ctx, tx, pg.Filter{}, people...)
	if err != nil {
		return l, err
	}
	for i, entry := range entries {
		days := daysThatKeep(tx.Rules, entry.Status, matches[i].Days)
		if len(days) > 0 {
			l.keptFor[entry.ID] = slices.MaxFunc(days, func(a, b pg.RowMeta) int { return a.ExpiresAt.Compare(b.ExpiresAt) }).ID
		}
		if len(days) > 0 || tx.Rules.HoldsByName(people[i]) {
			l.kept = append(l.kept, entry)
			continue
		}
		for _, row := range matches[i].Days {
			l.orphans = append(l.orphans, trim.DueOf(tx.Rules, row.ID))
		}
	}
	return l, nil
}

// daysThatKeep picks those of a leaver's days that keep their entry. After an erasure, only held days do.
func daysThatKeep(rules *retention.Rules, status staff.Status, days []pg.RowMeta) []pg.RowMeta {
	return slices.DeleteFunc(slices.Clone(days), func(row pg.RowMeta) bool {
		return status == staff.Erased && !table.Judge(rules, row).Held
	})
}

// countLeaversDue counts the entries that a purge would drop once it has destroyed the days that are due.
func countLeaversDue(ctx context.Context, db *pg.DB, rules *retention.Rules) (due int, err error) {
	all, err := db.Roster(rules).Leavers(ctx, staff.Unlisted, staff.Erased)
	if err != nil || len(all) == 0 {
		return 0, err
	}
	people := make([][]string, len(all))
	for i := range all {
		people[i] = all[i].IDs()
	}
	var locked bool
	matches, err := table.FindPeople(ctx, db, pg.Filter{OnBusy: func(day.Date) { locked = true }}, people...)
	if err != nil || locked { // a locked date may have anyone's days
		return 0, err
	}
	stays := func(row pg.RowMeta) bool { return !table.Judge(rules, row).MustDestroy() }
	for i, leaver := range all {
		if !rules.HoldsByName(people[i]) && !slices.ContainsFunc(daysThatKeep(rules, leaver.Status, matches[i].Days), stays) {
			due++
		}
	}
	return due, nil
}

// surveyRoster counts the entries of erased leavers. An entry is held for as long as one of
// the person's days is.
func surveyRoster(ctx context.Context, db *pg.DB, inv *Inventory) (holdings retention.Holdings, err error) {
	if len(inv.Rules.Erasures) == 0 {
		return holdings, nil
	}
	if inv.otherIDs {
		if err := noteOtherIDs(ctx, db, inv.Rules, &holdings); err != nil {
			return holdings, err
		}
	}
	erased, err := db.Roster(inv.Rules).Leavers(ctx, staff.Erased)
	if err == nil && len(erased) > 0 && inv.days == nil { // the table has not been surveyed
		inv.days, err = table.TakeSurvey(ctx, db, inv.Rules, true)
	}
	if err != nil {
		return holdings, err
	}
	for _, entry := range erased {
		people := inv.Rules.Key.People(entry.IDs())
		if inv.Rules.HoldsByName(entry.IDs()) || inv.days.RemainsOf(people).Held > 0 {
			holdings.Note(people[0], retention.Remains{Held: 1})
			continue
		}
		holdings.Note(people[0], retention.Remains{Left: 1})
		holdings.Count(inv.Rules, inv.Rules.JudgeErasedEntry(people), 1)
	}
	return holdings, nil
}

// destroyLeavers drops the entries that no day or hold keeps any longer.
func destroyLeavers(ctx context.Context, db *pg.DB, purged *Purged) error {
	if mayGo, err := anyLeaverMayGo(ctx, db); err != nil || !mayGo {
		return err
	}
	var dropped int
	err := db.WithoutImports(ctx, func(tx *pg.Tx) error {
		old, err := tx.WholeRoster(ctx)
		if err != nil {
			return err
		}
		var listed, unlisted []staff.Entry
		for _, entry := range old.Entries {
			if entry.Status == staff.Listed {
				listed = append(listed, entry)
			} else {
				unlisted = append(unlisted, entry)
			}
		}
		leavers, err := judgeLeavers(ctx, tx, unlisted)
		if err != nil {
			return err
		}
		if dropped = len(unlisted) - len(leavers.kept); dropped == 0 {
			return tx.NoteKeptFor(ctx, leavers.keptFor)
		}
		entries := slices.Concat(listed, leavers.kept)
		if err := tx.ReplaceRoster(ctx, old, entries, rosterLockWait); err != nil {
			return err
		}
		// The default rules apply to the orphans from now on.
		if err = cmp.Or(tx.NoteKeptFor(ctx, leavers.keptFor), tx.ChangeTrimsDue(ctx, nil, leavers.orphans)); err == nil {
			_, err = tx.RecordChange(ctx, ledger.Event{Kind: ledger.RosterPruned, Roster: &ledger.Roster{Entries: len(entries), WithDates: coverageOf(entries).Dates}})
		}
		return err
	})
	if err != nil || dropped == 0 {
		return err
	}
	purged.RosterEntries = dropped
	return db.ScrubWAL(ctx)
}

// anyLeaverMayGo looks up the one day for which each entry is kept, so that most
// purges need not read the whole roster.
func anyLeaverMayGo(ctx context.Context, db *pg.DB) (bool, error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return false, err
	}
	all, err := db.Roster(rules).Leavers(ctx, staff.Unlisted, staff.Erased)
	if err != nil {
		return false, err
	}
	var days []day.ID
	for _, leaver := range all {
		if !rules.HoldsByName(leaver.IDs()) {
			days = append(days, leaver.KeptFor)
		}
	}
	found, err := db.List(ctx, days)
	return len(found) < len(days), err
}

// noteOtherIDs finds days under an id that the roster gave someone only after their erasure,
// and counts them against it. They are destroyed only by a new erasure, since the roster may
// be wrong.
func noteOtherIDs(ctx context.Context, db *pg.DB, rules *retention.Rules, holdings *retention.Holdings) error {
	people, err := db.Roster(rules).WithFormerIDs(ctx)
	if people = slices.DeleteFunc(people, func(ids []string) bool { return !rules.ErasedInPart(ids) }); err != nil || len(people) == 0 {
		return err
	}
	var last day.Date
	for _, person := range rules.Key.People(slices.Concat(people...)) {
		last = max(last, rules.Erasures[person].Through)
	}
	matches, err := table.FindPeople(ctx, db, pg.Filter{Dates: func(date day.Date) bool { return date <= last }}, people...)
	for i, match := range matches {
		for _, person := range rules.Key.People(people[i]) {
			erasure, erased := rules.Erasures[person]
			for _, row := range match.Days {
				if erased && row.ID.Date <= erasure.Through && !table.Judge(rules, row).Erased {
					holdings.Note(person, retention.Remains{Unknown: 1})
				}
			}
		}
	}
	return err
}
