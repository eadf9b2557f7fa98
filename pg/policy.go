package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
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
// together with the new expiry of every day that it cuts short.
func (db *DB) ChangePolicy(ctx context.Context, edit func(*retention.Policy), apply bool) (change PolicyChange, err error) {
	err = db.exclusively(ctx, func(tx pgx.Tx, rules *retention.Rules) error {
		change = PolicyChange{Before: rules.Policy, After: rules.Policy}
		edit(&change.After)
		if err := change.After.Check(); err != nil || change.After == change.Before {
			return err
		}
		before, err := backlog(ctx, tx, rules)
		if err != nil {
			return err
		}
		event := ledger.Event{Kind: ledger.PolicyChanged, Policy: &change.After, Overdue: ledger.OverdueOf(before)}
		if change.After.RetentionDays < change.Before.RetentionDays {
			if event.Rows, err = change.pullIn(ctx, tx, rules, apply); err != nil {
				return err
			}
		}
		if !apply {
			return nil
		}
		_, err = tx.Exec(ctx, `
			UPDATE crumbs.settings SET retention_days = $1, threshold_m = $2, grace_seconds = $3,
				shortened_at = CASE WHEN $1 < retention_days THEN clock_timestamp() ELSE shortened_at END`,
			change.After.RetentionDays, change.After.ThresholdM, change.After.GraceSeconds)
		if err != nil {
			return err
		}
		return recordChange(ctx, tx, rules, event)
	})
	return change, err
}

// newExpiries are the columns of one partition's update.
type newExpiries struct {
	ids            []string
	seconds, seals []int64
}

// pullIn leaves alone the days that have already expired, so that years of held
// days cost nothing.
func (c *PolicyChange) pullIn(ctx context.Context, tx pgx.Tx, rules *retention.Rules, apply bool) (rows ledger.Rows, err error) {
	updates := map[day.Date]*newExpiries{}
	err = dateSet{}.inRanges(ctx, tx, func(tx pgx.Tx, from, below string) error {
		return forEachMeta(ctx, tx, `crumbs.tracking WHERE id >= $1 AND id < $2 AND expires_at > $3`, []any{from, below, rules.Now}, func(row RowMeta) {
			old := row.ExpiresAt.Unix()
			expiry := retention.PullIn(row.ID.Date, old, c.Before.RetentionDays, c.After.RetentionDays)
			if expiry == old {
				return
			}
			c.count(rules.Judge(row.ID, time.Unix(expiry, 0)))
			seal := rules.Key.Reseal(row.Seal, row.ID, old, expiry)
			rows.Add(ledger.Rows{PulledIn: 1, Seal: seal ^ row.Seal})
			if updates[row.ID.Date] == nil {
				updates[row.ID.Date] = &newExpiries{}
			}
			u := updates[row.ID.Date]
			u.ids, u.seconds, u.seals = append(u.ids, row.ID.String()), append(u.seconds, expiry), append(u.seals, seal)
		})
	})
	if err != nil || !apply {
		return rows, err
	}
	// What imports that were rolled back left on disk may now be due too.
	if _, err := tx.Exec(ctx, `UPDATE crumbs.unfinished_writes SET first_expiry = least(first_expiry, now())`); err != nil {
		return rows, err
	}
	for date, u := range updates {
		_, err := tx.Exec(ctx, `
			UPDATE `+partition(date)+` AS stored
			SET expires_at = to_timestamp(given.second), doc = jsonb_set(doc, '{expiresAt}', to_jsonb(given.second)), seal = given.seal,
				cut_short = to_timestamp(given.second) <= clock_timestamp()
			FROM unnest($1::text[], $2::bigint[], $3::bigint[]) AS given (id, second, seal)
			WHERE stored.id = given.id`, u.ids, u.seconds, u.seals)
		if err != nil {
			return rows, err
		}
	}
	return rows, nil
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
