package ingest

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"crumbs/importers/gateway"
	"crumbs/importers/source"
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/retention"
	"crumbs/pg"
)

// noteHeld adds days to those that a source is known to hold.
func noteHeld(ctx context.Context, rules *retention.Rules, staff *pg.Roster, held *retention.SourceDays, ids []day.ID) error {
	for _, id := range ids {
		terms, err := staff.TermsOf(ctx, id.Employee)
		if err != nil {
			return err
		}
		held.Note(rules.Key.Person(id.Employee), id.Date, terms.RetentionDays)
	}
	return nil
}

// settleUnowned is for a GPX file in a source whose folder is no known id. Someone
// who was erased, or whose last day has expired, is no longer known, yet their files
// are still there. So the days count as the folder's, and if none of them could be
// stored anyway, the file needs no owner. Otherwise the error is noOwner.
func (r *reader) settleUnowned(j *job, entry source.Entry, tracks int, noOwner error, dropped *outcome.Counts) error {
	if day.CheckEmployee(entry.Folder) != nil {
		return noOwner
	}
	var (
		refusals []func()
		parts    int
		leftOut  outcome.Counts
	)
	err := r.settings.Replay(&r.trail, slices.Repeat([]string{entry.Folder}, tracks), func(part *day.Part, left *outcome.Counts) error {
		parts++
		j.noteDay(part.ID)
		leftOut.Add(left)
		if why := r.rules.Admit(part); why != outcome.None && r.checkClock(part) == nil {
			id, points, expiry := part.ID, part.Len(), part.ExpiresAt
			refusals = append(refusals, func() { j.refuse(why, id, points, expiry) })
		}
		return nil
	})
	if err != nil || len(refusals) < parts {
		return cmp.Or(err, noOwner)
	}
	for _, refuse := range refusals {
		refuse()
	}
	dropped.Add(&leftOut)
	return nil
}

func lacksOwner(err error) bool {
	fault, ok := errors.AsType[*outcome.Fault](err)
	return ok && fault.Reason == outcome.NoOwner
}

// HeldBy lists the days that a gateway holds by their ids alone, so that no trail is fetched.
func HeldBy(ctx context.Context, db *pg.DB, from *gateway.Gateway) (held retention.SourceDays, err error) {
	const idsPerPage = 10_000
	rules, err := db.Rules(ctx)
	if err != nil {
		return nil, err
	}
	staff := db.Roster(rules)
	for since := gateway.Start; ; {
		page, err := from.Changes(ctx, gateway.Query{Since: since, Limit: idsPerPage})
		if err != nil || len(page.Rows) == 0 {
			return held, err
		}
		var ids []day.ID
		for _, row := range page.Rows {
			if id, ok := day.ParseID(row.ID); ok && !row.Deleted {
				ids = append(ids, id)
			}
		}
		if err := noteHeld(ctx, rules, staff, &held, ids); err != nil {
			return nil, err
		}
		since = page.Next
	}
}
