package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/day"
)

// RowMeta is a stored day without its document.
type RowMeta struct {
	ID day.ID
	// RawID is the id as it is stored. Only in a stray table can it be malformed.
	RawID     string
	ExpiresAt time.Time
	Seal      int64
	Basis     day.Basis
	// CutAt is when the day expired, if a shorter policy moved ExpiresAt to before that.
	CutAt time.Time

	ctid pgtype.TID
}

// Lister is a *DB or a *View.
type Lister interface {
	EachRow(ctx context.Context, filter Filter, visit func(RowMeta)) error
}

// EachRow lists the rows that pass the filter.
func (db *DB) EachRow(ctx context.Context, filter Filter, visit func(RowMeta)) error {
	return db.with(ctx, func(conn *pgx.Conn) error { return (&View{q: conn}).EachRow(ctx, filter, visit) })
}

// EachRow lists the rows that pass the filter.
func (v *View) EachRow(ctx context.Context, filter Filter, visit func(RowMeta)) error {
	const inRange = `crumbs.tracking WHERE id >= $1 AND id < $2`
	return filter.inRanges(ctx, v.q, func(tx pgx.Tx, from, below string) error {
		if filter.ExpiredBy.IsZero() {
			return forEachMeta(ctx, tx, inRange, []any{from, below}, visit)
		}
		// The planner has no statistics. Asking for an order that it may not sort
		// into holds it to the index on expires_at.
		if _, err := tx.Exec(ctx, `SET LOCAL enable_sort = off`); err != nil {
			return err
		}
		return forEachMeta(ctx, tx, inRange+` AND expires_at <= $3 ORDER BY expires_at`, []any{from, below, filter.ExpiredBy}, visit)
	})
}

// forEachMeta runs a query on days. clauses start with the table's name.
func forEachMeta(ctx context.Context, q querier, clauses string, args []any, visit func(RowMeta)) error {
	var (
		row   RowMeta
		cutAt pgtype.Timestamptz
	)
	into := []any{&row.ctid, &row.RawID, &row.ExpiresAt, &row.Seal, (*string)(&row.Basis), &cutAt}
	return forEach(ctx, q, `SELECT ctid, id, expires_at, seal, expiry_basis, cut_at FROM `+clauses, args, into, func() error {
		row.CutAt = cutAt.Time
		row.ID, _ = day.ParseID(row.RawID)
		visit(row)
		return nil
	})
}

func idStrings(ids []day.ID) []string {
	texts := make([]string, len(ids))
	for i, id := range ids {
		texts[i] = id.String()
	}
	return texts
}
