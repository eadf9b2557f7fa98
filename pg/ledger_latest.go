package pg

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/ledger"
)

// ErrNoEntry says that the ledger has no such entry.
var ErrNoEntry = errors.New("no such ledger entry")

// LastEntry gives the newest entry of a kind that is not dated in the future.
func (db *DB) LastEntry(ctx context.Context, kind ledger.Kind) (entry ledger.Entry, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		return forEachRecord(ctx, conn, `WHERE kind = $1 AND at`+notAhead+` ORDER BY seq DESC LIMIT 1`, []any{kind.String()}, func(record ledger.Record) error {
			entry, _ = record.Entry() // every version writes its time and Failed alike
			return nil
		})
	})
	if err == nil && entry.Seq == 0 {
		err = ErrNoEntry
	}
	return entry, err
}

// LastArrival gives when an import last added a day or added to one, or zero.
func (db *DB) LastArrival(ctx context.Context) (time.Time, error) {
	var at pgtype.Timestamptz
	err := db.queryRow(ctx, `SELECT (SELECT at FROM crumbs.ledger WHERE kind = $1 AND at`+notAhead+` ORDER BY seq DESC LIMIT 1)`,
		ledger.Write.String()).Scan(&at)
	return at.Time.UTC(), err
}

// UnpurgedSince gives the end of the last complete purge or, if there was none,
// the time of the first write. It is zero if there was neither.
func (db *DB) UnpurgedSince(ctx context.Context) (time.Time, error) {
	var since pgtype.Timestamptz
	err := db.queryRowByIndex(ctx, `SELECT coalesce(
		(SELECT at FROM crumbs.ledger WHERE kind = $1 AND body -> 'failed' IS NULL AND at`+notAhead+` ORDER BY seq DESC LIMIT 1),
		(SELECT at FROM crumbs.ledger WHERE kind = $2 AND at`+notAhead+` ORDER BY seq LIMIT 1))`, ledger.Purge.String(), ledger.Write.String()).Scan(&since)
	return since.Time.UTC(), err
}

// LastRestore gives the zero time for a database that was never restored.
func (db *DB) LastRestore(ctx context.Context) (at time.Time, tookOver bool, err error) {
	err = db.forEach(ctx, `SELECT at, body -> 'restore' -> 'takeOver' IS NOT NULL FROM crumbs.ledger WHERE kind = $1 ORDER BY seq DESC LIMIT 1`,
		[]any{ledger.Restored.String()}, []any{&at, &tookOver}, func() error { return nil })
	return at, tookOver, err
}

// IsDrill reports whether the database was restored without taking over.
func (db *DB) IsDrill(ctx context.Context) (bool, error) {
	at, tookOver, err := db.LastRestore(ctx)
	return !at.IsZero() && !tookOver, err
}
