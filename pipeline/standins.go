package pipeline

import (
	"context"
	"slices"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// A sighting shows that a rollback has lost a hold, but not whom that covered. So
// a hold on everyone stands in for it, until it is repeated or the stand-in is released.

func standInCase(lost retention.Scope) string { return retention.LostHoldCase + string(lost) }

func lacksHolds(ctx context.Context, db *pg.DB, seen ledger.Sighting) (lacks bool, err error) {
	if len(seen.Holds) == 0 {
		return false, nil
	}
	err = db.Snapshot(ctx, func(view *pg.View) error {
		placed, err := view.HoldsPlaced(ctx)
		lacks = err == nil && len(seen.MissingHolds(view.Rules, placed)) > 0
		return err
	})
	return lacks, err
}

// placeStandIns gives the number of holds that it placed.
func placeStandIns(ctx context.Context, tx *pg.Tx, sightings []ledger.Sighting) (int, error) {
	placed, err := tx.HoldsPlaced(ctx)
	if err != nil {
		return 0, err
	}
	var missing []retention.Scope
	for _, seen := range sightings {
		missing = append(missing, seen.MissingHolds(tx.Rules, placed)...)
	}
	missing = slices.Compact(slices.Sorted(slices.Values(missing)))
	for _, lost := range missing {
		hold := retention.NamedHold{Everyone: true, Case: standInCase(lost), PlacedAt: tx.Rules.Now}
		if err := tx.AddHold(ctx, &hold); err != nil {
			return 0, err
		}
		event := holdEvent(ledger.HoldPlaced, hold)
		event.StandsIn = lost
		if _, err := tx.RecordChange(ctx, event); err != nil {
			return 0, err
		}
	}
	return len(missing), nil
}

// releaseStandIns releases those whose lost hold is among the new ones.
func releaseStandIns(ctx context.Context, tx *pg.Tx, added []retention.NamedHold) error {
	repeated := map[string]bool{}
	for _, scope := range retention.ScopesInForce((&retention.Rules{Key: tx.Rules.Key}).WithHolds(added).Holds) {
		repeated[standInCase(scope)] = true
	}
	holds, err := tx.Holds(ctx)
	if holds = slices.DeleteFunc(holds, func(h retention.NamedHold) bool { return !repeated[h.Case] }); err != nil || len(holds) == 0 {
		return err
	}
	_, err = release(ctx, tx, holds, true)
	return err
}
