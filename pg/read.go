package pg

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
)

// StoredRow is a whole row. Nothing has checked its document.
type StoredRow struct {
	RowMeta
	Doc        []byte
	MergeState []byte
	PointCount int
}

// List looks days up by id, expired ones too, and gives them in the ids' order
// if that is the order of their dates.
func (db *DB) List(ctx context.Context, ids []day.ID) (found []RowMeta, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		for some := range slices.Chunk(ids, partitionsAtOnce) {
			err := forEachMeta(ctx, conn, `crumbs.tracking WHERE id = ANY($1) ORDER BY id`, []any{idStrings(some)},
				func(row RowMeta) { found = append(found, row) })
			if err != nil {
				return err
			}
		}
		return nil
	})
	return found, err
}

// Fetch is List with the documents. No lock is held while visit runs, so a slow
// reader cannot keep a purge waiting.
func (db *DB) Fetch(ctx context.Context, ids []day.ID, visit func(StoredRow) error) error {
	for some := range slices.Chunk(ids, partitionsAtOnce) {
		rows, err := db.fetchWhere(ctx, `id = ANY($1) ORDER BY id`, idStrings(some))
		for i := 0; err == nil && i < len(rows); i++ {
			err = visit(rows[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Scan visits every row of a date, a page at a time.
func (db *DB) Scan(ctx context.Context, date day.Date, visit func(page []StoredRow) error) error {
	const pageRows = 64
	from, below := idRange(date, date)
	for {
		page, err := db.fetchWhere(ctx, `id > $1 AND id < $2 ORDER BY id LIMIT $3`, from, below, pageRows)
		if err != nil || len(page) == 0 {
			return err
		}
		from = page[len(page)-1].ID.String()
		if err := visit(page); err != nil {
			return err
		}
	}
}

func (db *DB) fetchWhere(ctx context.Context, condition string, args ...any) (rows []StoredRow, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		rows, err = fetchWhere(ctx, conn, condition, args...)
		return err
	})
	return rows, err
}

func fetchWhere(ctx context.Context, q querier, condition string, args ...any) ([]StoredRow, error) {
	rows, err := q.Query(ctx, `SELECT id, expires_at, seal, expiry_basis, doc, merge_state, point_count FROM crumbs.tracking WHERE `+condition, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s StoredRow, err error) {
		var id string
		err = row.Scan(&id, &s.ExpiresAt, &s.Seal, (*string)(&s.Basis), &s.Doc, &s.MergeState, &s.PointCount)
		s.ID, _ = day.ParseID(id)
		return s, err
	})
}
