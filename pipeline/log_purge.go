package pipeline

import (
	"context"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// smallTableWait is how long a purge waits for the operator log or the phone
// checks. The commands that write to them queue up behind it.
const smallTableWait = 2 * time.Second

// endedLogEntries counts the expired entries, and gives the numbers of those that
// must go. The ledger has the last word, so that an edit of a row's time or hold
// cannot have a purge destroy it early.
func endedLogEntries(ctx context.Context, db *pg.DB, rules *retention.Rules) (standing retention.Standing, due []int64, err error) {
	rows, err := db.LogRowsBy(ctx, rules.LogCutoff(), lockBudget)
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

// surveyLog finds nothing of erased people, whom the log knows only by a keyed hash.
func surveyLog(ctx context.Context, db *pg.DB, inv *Inventory) (holdings retention.Holdings, err error) {
	var due []int64
	holdings.Standing, due, err = endedLogEntries(ctx, db, inv.Rules)
	inv.logEntriesDue = int64(len(due))
	return holdings, err
}

// purgeLog names what it destroys in the ledger, which tells that from a deletion by hand.
func purgeLog(ctx context.Context, db *pg.DB, purged *Purged) error {
	rules, err := db.Rules(ctx)
	if err != nil {
		return err
	}
	// Most purges have nothing to do here, and need no lock.
	if _, due, err := endedLogEntries(ctx, db, rules); err != nil || len(due) == 0 {
		return err
	}
	return db.Exclusively(ctx, func(tx *pg.Tx) error {
		standing, due, err := endedLogEntries(ctx, db, tx.Rules)
		if err != nil || len(due) == 0 {
			return err
		}
		if err := tx.DestroyLogRows(ctx, due, smallTableWait); err != nil {
			return err
		}
		_, err = tx.Record(ctx, ledger.Event{Kind: ledger.LogPurged, Place: retention.Log, LogEntries: due, Overdue: ledger.OverdueOf(standing)})
		if err == nil {
			purged.LogEntries = int64(len(due))
		}
		return err
	})
}
