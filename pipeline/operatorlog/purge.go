package operatorlog

import (
	"context"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

const (
	readWait = 28 * time.Second
	// rewriteWait is short, because commands that write to the log queue up behind a purge.
	rewriteWait = 2 * time.Second
)

// Expired counts the expired entries, and gives the numbers of those that must go. It takes
// their times and holds from the ledger, so that editing a row cannot have it destroyed early.
func Expired(ctx context.Context, db *pg.DB, rules *retention.Rules) (standing retention.Standing, due []int64, err error) {
	rows, err := db.LogRowsBy(ctx, rules.LogCutoff(), readWait)
	if err != nil || len(rows) == 0 {
		return standing, nil, err
	}
	seqs := make([]int64, len(rows))
	for i := range rows {
		seqs[i] = rows[i].Seq
	}
	entries, err := db.EntriesNumbered(ctx, seqs)
	for i := range rows {
		at, hold := rows[i].At, rows[i].PlacedHold
		if entry, ok := entries[rows[i].Seq]; ok {
			at, hold = entry.At, entry.HoldPlaced()
		}
		state := rules.JudgeLogEntry(at, hold)
		if standing.Count(rules, state, 1); state.MustDestroy() {
			due = append(due, rows[i].Seq)
		}
	}
	return standing, due, err
}

// Purge destroys the entries that must go. It lists them in the ledger, so that a check does
// not take them for deleted by hand.
func Purge(ctx context.Context, db *pg.DB) (destroyed int64, err error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return 0, err
	}
	// Most purges have nothing to do here, and need no lock.
	if _, due, err := Expired(ctx, db, rules); err != nil || len(due) == 0 {
		return 0, err
	}
	err = db.Exclusively(ctx, func(tx *pg.Tx) error {
		standing, due, err := Expired(ctx, db, tx.Rules)
		if err != nil || len(due) == 0 {
			return err
		}
		if err := tx.DestroyLogRows(ctx, due, rewriteWait); err != nil {
			return err
		}
		_, err = tx.Record(ctx, ledger.Event{Kind: ledger.LogPurged, Place: retention.Log, LogEntries: due, Overdue: ledger.OverdueOf(standing)})
		if err == nil {
			destroyed = int64(len(due))
		}
		return err
	})
	return destroyed, err
}
