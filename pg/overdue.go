package pg

import (
	"context"

	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// RecordOverdue writes a ledger entry if anything in the place is overdue, or may be.
func (db *DB) RecordOverdue(ctx context.Context, place retention.Place, standing retention.Standing) (err error) {
	if overdue := ledger.OverdueOf(standing); overdue != nil || !standing.MaybeOverdueSince.IsZero() {
		_, err = db.Record(ctx, ledger.Event{Kind: ledger.OverdueFound, Place: place, Overdue: overdue, MaybeOverdueSince: standing.MaybeOverdueSince.UTC()})
	}
	return err
}
