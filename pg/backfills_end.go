package pg

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/ledger"
	"crumbs/model/outcome"
)

// abandonedAfter is how long a backfill on which nothing is done can be resumed.
const abandonedAfter = 7 * 24 * time.Hour

// EndBackfill shows each job's result to visit, records their sum in the
// ledger, and removes all that was kept for the backfill.
func (db *DB) EndBackfill(ctx context.Context, id BackfillID, visit func(JobResult) error) error {
	return db.endBackfill(ctx, id, false, visit)
}

// EndAbandonedBackfills records them as imports that failed, and removes them.
func (db *DB) EndAbandonedBackfills(ctx context.Context) error {
	var ids []BackfillID
	err := db.with(ctx, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `SELECT array(SELECT id FROM crumbs.backfills WHERE active_at < now() - $1::interval)`, abandonedAfter).Scan(&ids)
	})
	for i := 0; err == nil && i < len(ids); i++ {
		err = db.endBackfill(ctx, ids[i], true, func(JobResult) error { return nil })
	}
	return err
}

func (db *DB) endBackfill(ctx context.Context, id BackfillID, abandoned bool, visit func(JobResult) error) error {
	shared, reserved := id.queues()
	err := db.inTx(ctx, func(tx pgx.Tx) error {
		// Jobs first, as in Finish.
		var steps pgx.Batch
		steps.Queue(`DELETE FROM crumbs.river_job WHERE queue IN ($1, $2)`, shared, reserved)
		steps.Queue(`DELETE FROM crumbs.river_queue WHERE name IN ($1, $2)`, shared, reserved)
		steps.Queue(`DELETE FROM crumbs.backfill_inputs WHERE backfill = $1`, id)
		if err := tx.SendBatch(ctx, &steps).Close(); err != nil {
			return err
		}
		if tag, err := tx.Exec(ctx, `DELETE FROM crumbs.backfills WHERE id = $1`, id); err != nil || tag.RowsAffected() == 0 {
			return err
		}
		var (
			result JobResult
			total  outcome.Tally
		)
		err := forEach(ctx, tx, `DELETE FROM crumbs.backfill_results WHERE backfill = $1 RETURNING tally, details`,
			[]any{id}, []any{&result.Tally, &result.Details}, func() error {
				total.Add(&result.Tally)
				defer func() { result = JobResult{} }()
				return visit(result)
			})
		if err == nil {
			_, err = appendEvent(ctx, tx, ledger.Event{Kind: ledger.Import, Tally: &total, Failed: abandoned})
		}
		return err
	})
	if err != nil {
		return err
	}
	if err := db.wipeQueue(ctx); !IsServerTrouble(err) && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil // the next backfill to end will wipe it
}

// wipeQueue makes the bytes of deleted rows go, once no backfill is left.
func (db *DB) wipeQueue(ctx context.Context) error {
	return db.inTx(ctx, func(tx pgx.Tx) error {
		if err := limitLockWait(ctx, tx, briefLockWait); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, `DO $$ BEGIN
			LOCK TABLE crumbs.backfills;
			IF NOT EXISTS (SELECT FROM crumbs.backfills) THEN
				TRUNCATE crumbs.backfills, crumbs.backfill_inputs, crumbs.backfill_results, crumbs.river_job, crumbs.river_queue;
			END IF;
		END $$`)
		return err
	})
}
