package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/day"
	"crumbs/model/retention"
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

	table uint32
	ctid  pgtype.TID
}

// IsIn reports whether the row was found in a table that was listed from the database.
func (r RowMeta) IsIn(table DayTable) bool { return r.table == table.oid }

// Lister is a *DB or a *View.
type Lister interface {
	EachRow(ctx context.Context, filter Filter, visit func(RowMeta)) error
	EachRowOf(ctx context.Context, filter Filter, wanted func(employee string) bool, visit func(RowMeta)) error
	EachStrayRow(ctx context.Context, visit func(DayTable, RowMeta)) error
	FetchFrom(ctx context.Context, table DayTable, ids []string) ([]StoredRow, error)
}

// EachRow lists the rows that pass the filter.
func (db *DB) EachRow(ctx context.Context, filter Filter, visit func(RowMeta)) error {
	return db.withView(ctx, func(v *View) error { return v.EachRow(ctx, filter, visit) })
}

// EachRow lists the rows that pass the filter.
func (v *View) EachRow(ctx context.Context, filter Filter, visit func(RowMeta)) error {
	const inRange = `crumbs.tracking WHERE id >= $1 AND id < $2`
	return filter.inRanges(ctx, v.q, func(tx pgx.Tx, dates []day.Date) error {
		from, below := idRange(dates[0], dates[len(dates)-1])
		if filter.ExpiredBy.IsZero() {
			return forEachMeta(ctx, tx, inRange, []any{from, below}, visit)
		}
		// The planner has no statistics. Asking for an order that it may not sort
		// into holds it to the index on expires_at.
		if _, err := tx.Exec(ctx, `SET LOCAL enable_sort = off`); err != nil {
			return err
		}
		err := forEachMeta(ctx, tx, inRange+` AND expires_at <= $3 ORDER BY expires_at`, []any{from, below, filter.ExpiredBy}, visit)
		if err != nil || filter.Latest == nil {
			return err
		}
		var (
			prefixes []string
			latest   []time.Time
		)
		for _, date := range dates {
			prefixes, latest = append(prefixes, day.IDPrefix+date.String()), append(latest, retention.Later(filter.Latest(date), filter.ExpiredBy))
		}
		// The server picks each date's partition as it goes, and asks that one's index.
		return forEachMeta(ctx, tx, `unnest($3::text[], $4::timestamptz[]) AS given (prefix, latest), LATERAL (
			SELECT tableoid, ctid, * FROM `+inRange+` AND id >= prefix || ':' AND id < prefix || ';' AND expires_at > latest ORDER BY expires_at) late`,
			[]any{from, below, prefixes, latest}, visit)
	})
}

// forEachMeta runs a query on days. clauses start with the table's name.
func forEachMeta(ctx context.Context, q querier, clauses string, args []any, visit func(RowMeta)) error {
	var (
		row   RowMeta
		cutAt pgtype.Timestamptz
	)
	into := []any{&row.table, &row.ctid, &row.RawID, &row.ExpiresAt, &row.Seal, (*string)(&row.Basis), &cutAt}
	return forEach(ctx, q, `SELECT tableoid, ctid, id, expires_at, seal, expiry_basis, cut_at FROM `+clauses, args, into, func() error {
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
