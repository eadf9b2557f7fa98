package pipeline

import (
	"cmp"
	"context"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/table"
)

// PolicyChange is the effect that a new policy has on stored days.
type PolicyChange struct {
	Before   retention.Policy `json:"before"`
	After    retention.Policy `json:"after"`
	PulledIn int64            `json:"pulledIn"`   // days that expire sooner
	Expiring int64            `json:"expireNow"`  // of those, days that expire at once
	Held     int64            `json:"keptByHold"` // of those, days that a hold keeps
}

// ChangePolicy works out the effect of an edit and, if apply is set, commits it
// together with the new expiry of every day that it brings forward.
func ChangePolicy(ctx context.Context, db *pg.DB, edit func(*retention.Policy), apply bool) (change PolicyChange, err error) {
	err = db.Exclusively(ctx, func(tx *pg.Tx) error {
		change = PolicyChange{Before: tx.Rules.Policy, After: tx.Rules.Policy}
		edit(&change.After)
		if err := change.After.Check(); err != nil || change.After == change.Before {
			return err
		}
		backlog, err := table.Backlog(ctx, tx, tx.Rules)
		if err != nil {
			return err
		}
		event := ledger.Event{Kind: ledger.PolicyChanged, Policy: &change.After, Overdue: ledger.OverdueOf(backlog)}
		if change.After.RetentionDays < change.Before.RetentionDays {
			if event.Rows, err = change.pullIn(ctx, tx, apply); err != nil {
				return err
			}
		}
		if !apply {
			return nil
		}
		return cmp.Or(tx.SetPolicy(ctx, change.After), tx.RecordChange(ctx, event))
	})
	return change, err
}

// pullIn leaves alone the days that have already expired.
func (c *PolicyChange) pullIn(ctx context.Context, tx *pg.Tx, apply bool) (rows ledger.Rows, err error) {
	rules, updates := tx.Rules, map[day.Date][]pg.RowMeta{}
	err = tx.EachRow(ctx, pg.Filter{}, func(row pg.RowMeta) {
		old := row.ExpiresAt.Unix()
		expiry := retention.PullIn(row.ID.Date, old, c.Before.RetentionDays, c.After.RetentionDays)
		if expiry == old || !row.ExpiresAt.After(rules.Now) {
			return
		}
		pulled := pg.RowMeta{ID: row.ID, ExpiresAt: time.Unix(expiry, 0), Seal: rules.Key.Reseal(row.Seal, row.ID, old, expiry)}
		c.count(rules.Judge(row.ID, pulled.ExpiresAt))
		rows.Add(ledger.Rows{PulledIn: 1, Seal: pulled.Seal ^ row.Seal})
		updates[row.ID.Date] = append(updates[row.ID.Date], pulled)
	})
	if err != nil || !apply {
		return rows, err
	}
	return rows, tx.SetExpiries(ctx, updates)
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
