package pipeline

import (
	"cmp"
	"context"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Settings are what `policy set` changes. The name is text, so the ledger has only a keyed hash of it.
type Settings struct {
	retention.Policy
	Organization string `json:"organization"`
}

// SettingsOf gives those that are in force under the rules.
func SettingsOf(rules *retention.Rules) Settings { return Settings{rules.Policy, rules.Organization} }

// PolicyChange is the effect that a new policy has on stored days.
type PolicyChange struct {
	Before   Settings `json:"before"`
	After    Settings `json:"after"`
	PulledIn int64    `json:"pulledIn"`   // days that expire sooner
	Expiring int64    `json:"expireNow"`  // of those, days that expire at once
	Held     int64    `json:"keptByHold"` // of those, days that a hold keeps
	// LogEntries are those of the operator log that expire at once.
	LogEntries int `json:"logEntriesExpireNow"`
}

// ChangePolicy works out the effect of an edit and, if apply is set, commits it
// together with the new expiry of every day that it brings forward.
func ChangePolicy(ctx context.Context, db *pg.DB, edit func(*Settings), apply bool) (change PolicyChange, err error) {
	if apply {
		if err := recordOverdue(ctx, db); err != nil {
			return change, err
		}
	}
	err = db.WithoutImports(ctx, func(tx *pg.Tx) error {
		change = PolicyChange{Before: SettingsOf(tx.Rules), After: SettingsOf(tx.Rules)}
		edit(&change.After)
		if err := change.After.Check(); err != nil || change.After == change.Before {
			return err
		}
		event := ledger.Event{Kind: ledger.PolicyChanged, Policy: &change.After.Policy}
		if change.After.LogDays < change.Before.LogDays {
			after := *tx.Rules
			after.Policy = change.After.Policy
			_, due, err := endedLogEntries(ctx, db, &after)
			if change.LogEntries = len(due); err != nil {
				return err
			}
		}
		if change.After.RetentionDays < change.Before.RetentionDays {
			if event.Rows, err = change.pullIn(ctx, tx, apply); err != nil {
				return err
			}
		}
		if !apply {
			return nil
		}
		if err = cmp.Or(tx.SetPolicy(ctx, change.After.Policy), tx.SetOrganization(ctx, change.After.Organization)); err == nil {
			_, err = tx.RecordChange(ctx, event)
		}
		return err
	})
	return change, err
}

// pullIn gives every stored day the expiry that it would get if it were imported
// under the new policy, unless it has an earlier one.
func (c *PolicyChange) pullIn(ctx context.Context, tx *pg.Tx, apply bool) (rows ledger.Rows, err error) {
	rules, days, byDate := tx.Rules, c.After.RetentionDays, map[day.Date][]pg.RowMeta{}
	err = tx.EachRow(ctx, pg.Filter{}, func(row pg.RowMeta) {
		if row.Basis.Days() > days {
			byDate[row.ID.Date] = append(byDate[row.ID.Date], row)
		}
	})
	if err != nil {
		return rows, err
	}
	for date, stored := range byDate {
		near, err := tx.LastPoints(ctx, date)
		if err != nil {
			return rows, err
		}
		byDate[date] = stored[:0]
		for _, row := range stored {
			old := day.Expiry{At: row.ExpiresAt.Unix(), Basis: row.Basis}
			expiry := old.Shortened(date, days, near[row.ID])
			if expiry == old {
				continue
			}
			pulled := pg.RowMeta{ID: row.ID, ExpiresAt: time.Unix(expiry.At, 0), Basis: expiry.Basis, Seal: rules.Key.Reseal(row.Seal, row.ID, old, expiry)}
			if expiry.At < old.At && row.ExpiresAt.After(rules.Now) {
				c.count(rules.Judge(row.ID, pulled.ExpiresAt))
			}
			rows.Seal ^= pulled.Seal ^ row.Seal
			byDate[date] = append(byDate[date], pulled)
		}
	}
	if rows.PulledIn = c.PulledIn; !apply {
		return rows, nil
	}
	return rows, tx.SetExpiries(ctx, byDate)
}

func (c *PolicyChange) count(state retention.State) {
	c.PulledIn++
	if state.Expired {
		c.Expiring++
		if state.Held {
			c.Held++
		}
	}
}
