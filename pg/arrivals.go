package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/ledger"
)

// LastArrival gives when an import last added a day or added to one, or zero.
func (db *DB) LastArrival(ctx context.Context) (time.Time, error) {
	var at pgtype.Timestamptz
	err := db.queryRow(ctx, `SELECT (SELECT at FROM crumbs.ledger WHERE kind = $1 AND at`+notAhead+` ORDER BY seq DESC LIMIT 1)`,
		ledger.Write.String()).Scan(&at)
	return at.Time.UTC(), err
}
