package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/table"
)

// ErrNoSuchHold says that no hold in force has the case reference.
var ErrNoSuchHold = errors.New("no hold in force has that case reference; `crumbs hold list` shows them")

func holdEvent(kind ledger.Kind, hold retention.NamedHold) ledger.Event {
	return ledger.Event{Kind: kind, Hold: &ledger.Hold{Number: hold.Number, Everyone: hold.Everyone}}
}

// PlaceHold fills in the hold's Number and PlacedAt. From its return on, no
// purge destroys a day that it covers.
func PlaceHold(ctx context.Context, db *pg.DB, hold *retention.NamedHold) error {
	return db.Exclusively(ctx, func(tx *pg.Tx) error {
		// A hold must not hide that a purge was already late.
		backlog, err := table.Backlog(ctx, tx, tx.Rules)
		if err != nil {
			return err
		}
		hold.PlacedAt = tx.Rules.Now
		if err := tx.AddHold(ctx, hold); err != nil {
			return err
		}
		event := holdEvent(ledger.HoldPlaced, *hold)
		event.Overdue = ledger.OverdueOf(backlog)
		return tx.RecordChange(ctx, event)
	})
}

// ReleaseHolds releases every hold of a case, unless dryRun is set. It gives
// them, and what the next purge will destroy without them.
func ReleaseHolds(ctx context.Context, db *pg.DB, caseRef string, dryRun bool) (holds []retention.NamedHold, next Purged, err error) {
	var after *retention.Rules
	err = db.Exclusively(ctx, func(tx *pg.Tx) error {
		if holds, err = tx.Holds(ctx); err != nil {
			return err
		}
		if holds = slices.DeleteFunc(holds, func(h retention.NamedHold) bool { return h.Case != caseRef }); len(holds) == 0 {
			return ErrNoSuchHold
		}
		var (
			numbers []int64
			events  []ledger.Event
		)
		for _, hold := range holds {
			numbers, events = append(numbers, hold.Number), append(events, holdEvent(ledger.HoldReleased, hold))
		}
		if after = tx.Rules.Releasing(numbers); dryRun {
			return nil
		}
		for person, erasure := range after.Erasures {
			if erasure.Due && err == nil {
				err = tx.SaveErasure(ctx, person, erasure)
			}
		}
		return cmp.Or(err, tx.ReleaseHolds(ctx, numbers), tx.RecordChange(ctx, events...))
	})
	if err == nil {
		next, err = PreviewPurge(ctx, db, after)
	}
	return holds, next, err
}
