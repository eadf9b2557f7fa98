package verify

import (
	"context"
	"errors"

	"crumbs/model/ledger"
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
	if err != nil || len(check.LostHolds) == 0 && !check.Blocked {
		return err
	}
	return errors.New("a hold was edited or removed by hand, so nothing is destroyed; `crumbs incident close --ref REF` shows the way out")
}
