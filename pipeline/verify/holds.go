package verify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/model/retention"
	"crumbs/pg"
)

// RequireHolds fails if a hold that the ledger has in force was edited or removed.
// Nothing says whom it covered, so nothing may be destroyed.
func RequireHolds(ctx context.Context, db *pg.DB) error {
	rules, err := db.Rules(ctx)
	if err != nil {
		return err
	}
	recorded, err := db.RecordedHolds(ctx)
	if err != nil || len(ledger.LostHolds(recorded, rules)) == 0 {
		return err
	}
	// A hold may have been placed between the two reads. The check sees one moment.
	check, err := Check(ctx, db, ChangedRows)
	if err != nil || len(check.lostHolds) == 0 && !check.Blocked {
		return err
	}
	return errors.New("a hold was edited or removed by hand, so nothing is destroyed; `crumbs incident close --ref REF` shows the way out")
}

// findLostHolds errs on the side of keeping. The ledger does not say whom a hold
// covered, so a hold on everyone stands in for each one that is lost.
func (c *check) findLostHolds(context.Context) error {
	if slices.ContainsFunc(c.Found, func(f ledger.Fault) bool { return f.Code == ledger.RulesDiffer }) {
		c.repair(nil, "accept the holds and erasures as they are; check `crumbs hold list`, and repeat any erasure that may have been removed")
	}
	c.lostHolds = ledger.LostHolds(ledger.HoldsInForce(c.Ledger.Notable), c.rules)
	for _, lost := range c.lostHolds {
		c.describe("hold %d was edited or removed by hand", lost.Number)
		c.rules = new(*c.rules)
		c.rules.Holds = append(slices.Clip(c.rules.Holds), retention.Hold{Everyone: true, From: retention.OpenFrom, To: retention.OpenTo})
		caseRef := fmt.Sprint(retention.LostHoldCase, lost.Number)
		c.repair(func(ctx context.Context) error { return holdEveryone(ctx, c.db, caseRef) },
			"hold everyone's days in place of hold %d; add that hold again, then run `crumbs hold release --case %s`", lost.Number, caseRef)
	}
	return nil
}

func holdEveryone(ctx context.Context, db *pg.DB, caseRef string) error {
	return db.WithoutImports(ctx, func(tx *pg.Tx) error {
		hold := retention.NamedHold{Everyone: true, Case: caseRef, PlacedAt: tx.Rules.Now}
		if err := tx.AddHold(ctx, &hold); err != nil {
			return err
		}
		_, err := tx.RecordChange(ctx, ledger.Event{Kind: ledger.HoldPlaced, About: oplog.Everyone, Hold: &ledger.Hold{Number: hold.Number, Everyone: true}})
		return err
	})
}
