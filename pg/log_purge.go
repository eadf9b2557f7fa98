package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/ledger"
	"crumbs/model/oplog"
)

// LogRowsBy gives the number, time and hold of each row of the operator log up to a time.
func (db *DB) LogRowsBy(ctx context.Context, by time.Time, wait time.Duration) (rows []oplog.Row, err error) {
	err = db.briefly(ctx, wait, func(tx pgx.Tx) error {
		var row oplog.Row
		return forEach(ctx, tx, `SELECT id, at, hold FROM crumbs.log WHERE at <= $1`, []any{by}, []any{&row.Seq, &row.At, &row.PlacedHold}, func() error {
			rows = append(rows, row)
			return nil
		})
	})
	return rows, err
}

// EntriesNumbered gives these ledger entries, with the times that a wrong clock left corrected.
func (db *DB) EntriesNumbered(ctx context.Context, seqs []int64) (map[int64]ledger.Entry, error) {
	bySeq := map[int64]ledger.Entry{}
	return bySeq, db.withView(ctx, func(v *View) error {
		entries, err := v.entriesWhere(ctx, `seq = ANY($1) OR kind = $2`, seqs, ledger.TimesCorrected.String())
		ledger.CorrectTimes(entries)
		for _, entry := range entries {
			bySeq[entry.Seq] = entry
		}
		return err
	})
}

// DestroyLogRows rewrites the operator log without these rows.
func (t *Tx) DestroyLogRows(ctx context.Context, seqs []int64, wait time.Duration) error {
	if err := lockTable(ctx, t.tx, `crumbs.log`, wait); err != nil {
		return err
	}
	return rewriteWithout(ctx, t.tx, `crumbs.log`, seqs)
}

// DateLogRows gives rows of the operator log the times of their entries, and the holds that those placed.
func (t *Tx) DateLogRows(ctx context.Context, entries []ledger.LogEntry) error {
	var updates pgx.Batch
	for i := range entries {
		updates.Queue(`UPDATE crumbs.log SET at = $2, hold = $3 WHERE id = $1`, entries[i].Seq, entries[i].At, entries[i].HoldPlaced())
	}
	return t.tx.SendBatch(ctx, &updates).Close()
}
