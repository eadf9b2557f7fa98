package pg

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// Destroy rewrites a date's partition without the rows that are doomed once it
// has the lock, and records that in the same transaction. It gives ErrBusy if
// the partition is not free within wait.
func (db *DB) Destroy(ctx context.Context, date day.Date, wait time.Duration) (event ledger.Event, err error) {
	var survivors []pgtype.TID
	err = db.exclusively(ctx, func(tx pgx.Tx, rules *retention.Rules) error {
		if _, err := tx.Exec(ctx, `DELETE FROM crumbs.unfinished_writes WHERE day = $1`, date.UTC()); err != nil {
			return err
		}
		if exists, err := partitionExists(ctx, tx, date); err != nil || !exists {
			return err
		}
		if err := lockTable(ctx, tx, partition(date), wait); err != nil {
			return err
		}
		if event, survivors, err = sortOut(ctx, tx, rules, date); err != nil {
			return err
		}
		if err := rewrite(ctx, tx, partition(date), survivors); err != nil || event.Rows == (ledger.Rows{}) {
			return err
		}
		_, err := appendEvent(ctx, tx, event)
		return err
	})
	if err != nil {
		return ledger.Event{}, err
	}
	return event, nil
}

func lockTable(ctx context.Context, tx pgx.Tx, table string, wait time.Duration) error {
	if err := limitLockWait(ctx, tx, wait); err != nil {
		return err
	}
	if _, err := tx.Exec(ctx, `LOCK TABLE `+table+` IN ACCESS EXCLUSIVE MODE`); err != nil {
		return err
	}
	return limitLockWait(ctx, tx, rulesLockWait)
}

func sortOut(ctx context.Context, tx pgx.Tx, rules *retention.Rules, date day.Date) (event ledger.Event, survivors []pgtype.TID, err error) {
	var (
		place     pgtype.TID
		text      string
		row       RowMeta
		destroyed []retention.State
	)
	event.Kind = ledger.Destruction
	err = forEach(ctx, tx, `SELECT ctid, id, expires_at, seal, cut_short FROM `+partition(date), nil,
		[]any{&place, &text, &row.ExpiresAt, &row.Seal, &row.expiredByCut}, func() error {
			row.ID, _ = day.ParseID(text)
			state := row.Judge(rules)
			switch {
			case !state.MustDestroy():
				survivors = append(survivors, place)
				return nil
			case state.Erased:
				event.Rows.Erased++
			default:
				event.Rows.Purged++
			}
			event.Rows.Seal ^= row.Seal
			destroyed = append(destroyed, state)
			return nil
		})
	event.Delay = ledger.DelayOf(rules, destroyed)
	return event, survivors, err
}

// Tidy drops the partitions that Destroy has emptied, and forgets inputs whose
// days have expired. A waiting DROP stalls the readers of every date, so it
// gives way at once; an empty partition holds nothing and can wait.
func (db *DB) Tidy(ctx context.Context) error {
	var empty []day.Date
	err := db.inTx(ctx, func(tx pgx.Tx) (err error) {
		if err := limitLockWait(ctx, tx, briefLockWait); err != nil {
			return err
		}
		// With two bounds the planner expects few rows, and takes the index.
		if _, err := tx.Exec(ctx, `DELETE FROM crumbs.known_inputs WHERE valid_until BETWEEN '-infinity' AND now()`); err != nil {
			return err
		}
		empty, err = partitionDatesWhere(ctx, tx, `pg_relation_size(inhrelid) = 0`)
		return err
	})
	for i := 0; err == nil && i < len(empty); i++ {
		err = db.exclusively(ctx, func(tx pgx.Tx, _ *retention.Rules) error { return dropIfEmpty(ctx, tx, empty[i]) })
	}
	if errors.Is(err, ErrBusy) {
		return nil
	}
	return err
}

func dropIfEmpty(ctx context.Context, tx pgx.Tx, date day.Date) error {
	if err := limitLockWait(ctx, tx, briefLockWait); err != nil {
		return err
	}
	var empty bool
	err := tx.QueryRow(ctx, `SELECT coalesce(pg_relation_size(to_regclass($1)) = 0, false)`, partition(date)).Scan(&empty)
	if err != nil || !empty {
		return err
	}
	if _, err := tx.Exec(ctx, `DELETE FROM crumbs.unfinished_writes WHERE day = $1`, date.UTC()); err != nil {
		return err
	}
	_, err = tx.Exec(ctx, `DROP TABLE `+partition(date))
	return err
}
