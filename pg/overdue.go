package pg

import (
	"context"

	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// RecordOverdue writes a ledger entry if anything in the place is overdue.
func (db *DB) RecordOverdue(ctx context.Context, place retention.Place, standing retention.Standing) (err error) {
	if overdue := ledger.OverdueOf(standing); overdue != nil {
		_, err = db.Record(ctx, ledger.Event{Kind: ledger.OverdueFound, Place: place, Overdue: overdue})
	}
	return err
}
