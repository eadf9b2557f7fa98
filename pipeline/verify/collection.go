package verify

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/redact"
	"crumbs/pg"
	"crumbs/pipeline/stored"
	"crumbs/pipeline/trim"
)

// breaksRules reports whether an intact row has points that the rules of collection keep out.
// It may change the row.
func breaksRules(ctx context.Context, roster *pg.Roster, row *day.Row) (bool, error) {
	terms, err := roster.TermsOf(ctx, row.ID.Employee)
	if err != nil || !terms.Restrict(row.ID.Date) {
		return false, pg.UnlessRosterDamaged(err)
	}
	trimmed, _, err := trim.Judge(row, &terms)
	return !trimmed.IsZero(), err
}

// confirmForbidden looks at the suspects again under the lock, since the rules may
// have changed while the rows were read. It gives those that no hold excuses.
func (c *check) confirmForbidden(ctx context.Context, suspects []day.ID) (forbidden []day.ID, err error) {
	if len(suspects) == 0 {
		return nil, nil
	}
	err = c.db.Snapshot(ctx, func(view *pg.View) error {
		due, err := view.TrimsDue(ctx)
		roster := view.Roster()
		for i := 0; err == nil && i < len(suspects); i++ {
			var breaks bool
			id := suspects[i]
			if _, isDue := due[trim.DueOf(view.Rules, id)]; isDue {
				c.AwaitingTrim++
			} else if breaks, err = stillBreaksRules(ctx, view, roster, id); breaks {
				forbidden = append(forbidden, id)
			}
		}
		return err
	})
	return forbidden, err
}

func stillBreaksRules(ctx context.Context, view *pg.View, roster *pg.Roster, id day.ID) (bool, error) {
	rows, err := view.FetchFrom(ctx, pg.PartitionOf(id.Date), []string{id.String()})
	for _, row := range rows {
		if opened, edited := stored.Open(&view.Rules.Key, row); edited == nil {
			return breaksRules(ctx, roster, opened)
		}
	}
	return false, err
}

// findForbidden reports the days with forbidden points, and marks their groups as faulty.
func (c *check) findForbidden(ctx context.Context, faulty map[groupName]bool) error {
	suspects := slices.SortedFunc(maps.Keys(c.suspects), func(a, b day.ID) int { return cmp.Compare(a.String(), b.String()) })
	forbidden, err := c.confirmForbidden(ctx, suspects)
	if err != nil || len(forbidden) == 0 {
		return err
	}
	byDate := map[day.Date][]pg.TrimDue{}
	for _, id := range forbidden {
		faulty[c.suspects[id]] = true
		c.found(ledger.PointsForbidden, "%s: it has points that the rules of collection keep out", redact.Printable(id.String()))
		byDate[id.Date] = append(byDate[id.Date], trim.DueOf(c.rules, id))
	}
	c.repair(func(ctx context.Context) (err error) {
		for _, date := range slices.Sorted(maps.Keys(byDate)) {
			if err == nil {
				_, err = trim.Days(ctx, c.db, date, byDate[date])
			}
		}
		return err
	}, "remove those points from the days (%d) unless a hold keeps them; the next purge destroys their bytes", len(forbidden))
	return nil
}

// findChangedRoster compares the entries with the seal that the ledger vouches for.
func (c *check) findChangedRoster(ctx context.Context) error {
	var changed bool
	err := c.db.Snapshot(ctx, func(view *pg.View) error {
		state, err := view.RosterState(ctx)
		changed = state != view.Rules.Roster
		return err
	})
	if err != nil || !changed {
		return err
	}
	c.found(ledger.RosterDiffers, "%s", ledger.RosterDiffers.Label())
	c.repair(func(ctx context.Context) error {
		return c.db.WithoutImports(ctx, func(tx *pg.Tx) error {
			state, err := tx.RosterState(ctx)
			if err != nil {
				return err
			}
			return tx.SetRosterState(ctx, state)
		})
	}, "accept the roster as it is; load it again with `crumbs roster load`")
	return nil
}
