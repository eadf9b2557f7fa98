package verify

import (
	"context"
	"time"

	"crumbs/model/ledger"
	"crumbs/pg"
)

const logLockWait = 10 * time.Second

// findEditedLog compares the operator log with the hashes in the ledger. Nothing can
// bring back what a row said, so the repair puts on record which ones are faulty.
func (c *check) findEditedLog(context.Context) error {
	faulty, unmatched := c.faultyLog, c.unmatchedLog
	var seqs []int64
	for _, entry := range faulty {
		seqs = append(seqs, entry.Seq)
		c.found(ledger.LogEditedByHand, "the operator log's details of entry %d are %s", entry.Seq, entry.State)
	}
	for _, seq := range unmatched {
		c.found(ledger.LogEditedByHand, "the operator log has details for entry %d, which the ledger does not vouch for", seq)
	}
	if len(faulty) > 0 {
		c.repair(func(ctx context.Context) error {
			return c.db.WithoutImports(ctx, func(tx *pg.Tx) error {
				err := tx.DateLogRows(ctx, faulty)
				if err == nil {
					_, err = tx.Record(ctx, ledger.Event{Kind: ledger.LogExcused, LogEntries: seqs})
				}
				return err
			})
		}, "accept that %d of the operator log's entries cannot be relied on; `crumbs log` goes on marking them", len(faulty))
	}
	if len(unmatched) > 0 {
		c.repair(func(ctx context.Context) error { return destroyUnmatchedDetails(ctx, c.db) },
			"destroy the operator log's details that belong to no ledger entry")
	}
	return nil
}

// destroyUnmatchedDetails matches the rows again first. If the ledger was cut short, new entries
// have taken the numbers of unmatched rows since the check.
func destroyUnmatchedDetails(ctx context.Context, db *pg.DB) error {
	return db.Exclusively(ctx, func(tx *pg.Tx) error {
		// An entry commits with its details, so the ledger that is read later has all of these.
		log, err := tx.LogJoin(ctx)
		if err != nil {
			return err
		}
		if _, err := tx.Ledger(ctx, func(entry *ledger.Entry) { log.Match(entry) }); err != nil {
			return err
		}
		return tx.DestroyLogRows(ctx, log.Unmatched(), logLockWait)
	})
}
