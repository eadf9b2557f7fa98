package pg

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"

	"crumbs/model/ledger"
	"crumbs/model/outcome"
)

// EndBackfill shows each batch's result to visit, records their sum in the
// ledger, and removes all that was kept for the backfill.
func (db *DB) EndBackfill(ctx context.Context, id BackfillID, visit func(BatchResult) error) error {
	if err := db.inTx(ctx, func(tx pgx.Tx) error { return endBackfill(ctx, tx, id, false, visit) }); err != nil {
		return err
	}
	if err := db.RemoveEndedBackfills(ctx); !IsServerTrouble(err) && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil // the next purge will remove it
}

// EndIdleBackfill records a backfill as an import that failed, and leaves it for
// RemoveEndedBackfills. It gives ErrBackfillRunning if its command is running, and
// ErrBusy after waiting that long for a lock.
func (db *DB) EndIdleBackfill(ctx context.Context, b StoredBackfill, wait time.Duration) error {
	return db.inTx(ctx, func(tx pgx.Tx) error {
		var idle bool
		if err := limitLockWait(ctx, tx, wait); err != nil || b.Ended {
			return err
		}
		if err := tx.QueryRow(ctx, `SELECT pg_try_advisory_xact_lock($1)`, backfillLock(b.Token)).Scan(&idle); err != nil {
			return err
		} else if !idle {
			return ErrBackfillRunning
		}
		return endBackfill(ctx, tx, b.ID, true, func(BatchResult) error { return nil })
	})
}

// endBackfill takes away the backfill's token, so that the same command starts a new one.
func endBackfill(ctx context.Context, tx pgx.Tx, id BackfillID, failed bool, visit func(BatchResult) error) error {
	tag, err := tx.Exec(ctx, `UPDATE crumbs.backfills SET token = NULL, paused = true, active_at = now() WHERE id = $1 AND token IS NOT NULL`, id)
	if err != nil || tag.RowsAffected() == 0 {
		return err
	}
	for more := true; more; {
		deleted, err := jobClient().JobDeleteManyTx(ctx, tx, river.NewJobDeleteManyParams().Queues(id.queues()).First(maxJobsPerCall))
		if err != nil {
			return err
		}
		more = len(deleted.Jobs) == maxJobsPerCall
	}
	var (
		result BatchResult
		total  outcome.Tally
	)
	err = forEach(ctx, tx, `
		WITH inputs AS (DELETE FROM crumbs.backfill_inputs WHERE backfill = $1),
		     batches AS (UPDATE crumbs.backfill_batches SET done = true, job = NULL WHERE backfill = $1 AND NOT done)
		SELECT tally, details FROM crumbs.backfill_results WHERE backfill = $1`, []any{id}, []any{&result.Tally, &result.Details}, func() error {
		total.Add(&result.Tally)
		defer func() { result = BatchResult{} }()
		return visit(result)
	})
	if err == nil {
		_, err = appendEvent(ctx, tx, ledger.Event{Kind: ledger.Import, Tally: &total, Failed: failed})
	}
	return err
}

// RemoveEndedBackfills rewrites the tables of encrypted content without them.
// Nothing else deletes from those tables, so what can be read there is also all
// that their files hold. It gives ErrBusy if another session has them locked.
func (db *DB) RemoveEndedBackfills(ctx context.Context) error {
	return db.inTx(ctx, func(tx pgx.Tx) error {
		if err := limitLockWait(ctx, tx, 2*briefLockWait); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `LOCK TABLE crumbs.backfills, crumbs.backfill_batches, crumbs.backfill_results`); err != nil {
			return err
		}
		const unended = `SELECT id FROM crumbs.backfills WHERE token IS NOT NULL`
		var anyLeft bool
		err := tx.QueryRow(ctx, `SELECT EXISTS (`+unended+`)`).Scan(&anyLeft)
		for _, table := range [][2]string{{"crumbs.backfill_batches", "backfill"}, {"crumbs.backfill_results", "backfill"}, {"crumbs.backfills", "id"}} {
			switch {
			case err != nil:
			case anyLeft:
				err = rewrite(ctx, tx, table[0], table[1]+` IN (`+unended+`)`)
			default:
				err = truncate(ctx, tx, table[0])
			}
		}
		if err != nil || anyLeft {
			return err
		}
		return truncate(ctx, tx, `crumbs.backfill_inputs`)
	})
}
