package pg

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/riverqueue/river"

	"crumbs/model/ledger"
	"crumbs/model/outcome"
)

// abandonedAfter is how long a backfill on which nothing is done can be resumed.
const abandonedAfter = 7 * 24 * time.Hour

// EndBackfill shows each batch's result to visit, records their sum in the
// ledger, and removes all that was kept for the backfill.
func (db *DB) EndBackfill(ctx context.Context, id BackfillID, failed bool, visit func(BatchResult) error) error {
	if err := db.inTx(ctx, func(tx pgx.Tx) error { return endBackfill(ctx, tx, id, failed, visit) }); err != nil {
		return err
	}
	if err := db.RemoveEndedBackfills(ctx); !IsServerTrouble(err) && !errors.Is(err, context.Canceled) {
		return err
	}
	return nil // the next backfill to end will remove it
}

// EndAbandonedBackfills records them as imports that failed, and removes them.
func (db *DB) EndAbandonedBackfills(ctx context.Context) error {
	var ids []BackfillID
	err := db.with(ctx, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `SELECT array(SELECT id FROM crumbs.backfills WHERE active_at < now() - $1::interval)`, abandonedAfter).Scan(&ids)
	})
	for i := 0; err == nil && i < len(ids); i++ {
		err = db.EndBackfill(ctx, ids[i], true, func(BatchResult) error { return nil })
	}
	return err
}

// endBackfill takes away the backfill's token, so that the same command starts a new one.
func endBackfill(ctx context.Context, tx pgx.Tx, id BackfillID, failed bool, visit func(BatchResult) error) error {
	tag, err := tx.Exec(ctx, `UPDATE crumbs.backfills SET token = NULL, paused = true WHERE id = $1 AND token IS NOT NULL`, id)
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
		var kept []pgtype.TID
		for _, table := range [][2]string{{"crumbs.backfill_batches", "backfill"}, {"crumbs.backfill_results", "backfill"}, {"crumbs.backfills", "id"}} {
			err := tx.QueryRow(ctx, `SELECT array_agg(ctid) FROM `+table[0]+` WHERE `+table[1]+` IN (SELECT id FROM crumbs.backfills WHERE token IS NOT NULL)`).Scan(&kept)
			if err == nil {
				err = rewrite(ctx, tx, table[0], kept)
			}
			if err != nil {
				return err
			}
		}
		if len(kept) > 0 {
			return nil
		}
		return rewrite(ctx, tx, `crumbs.backfill_inputs`, nil)
	})
}
