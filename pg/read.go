package pg

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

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
		var rows []StoredRow
		err := db.with(ctx, func(conn *pgx.Conn) (err error) {
			rows, err = fetchWhere(ctx, conn, `id = ANY($1) ORDER BY id`, idStrings(some))
			return err
		})
		for i := 0; err == nil && i < len(rows); i++ {
			err = visit(rows[i])
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func fetchWhere(ctx context.Context, q querier, condition string, args ...any) ([]StoredRow, error) {
	return fetchRows(ctx, q, `crumbs.tracking WHERE `+condition, args...)
}

// fetchRows runs a query on whole rows. clauses start with the table's name.
func fetchRows(ctx context.Context, q querier, clauses string, args ...any) ([]StoredRow, error) {
	rows, err := q.Query(ctx, `SELECT id, expires_at, seal, expiry_basis, cut_at, doc, merge_state, point_count FROM `+clauses, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (s StoredRow, err error) {
		var cutAt pgtype.Timestamptz
		err = row.Scan(&s.RawID, &s.ExpiresAt, &s.Seal, (*string)(&s.Basis), &cutAt, &s.Doc, &s.MergeState, &s.PointCount)
		s.ID, _ = day.ParseID(s.RawID)
		s.CutAt = cutAt.Time
		return s, err
	})
}
