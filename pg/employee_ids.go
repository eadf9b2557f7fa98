package pg

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
)

// EmployeeIDs lists everyone who has a stored day, expired or not, in order.
func (db *DB) EmployeeIDs(ctx context.Context) (ids []string, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		dates, err := partitionDates(ctx, conn)
		if err != nil {
			return err
		}
		for some := range slices.Chunk(dates, partitionsAtOnce) {
			var id string
			from, below := day.ID{Date: some[0]}, day.ID{Date: some[len(some)-1] + 1}
			err := forEach(ctx, conn, `SELECT DISTINCT substr(id, 18) FROM crumbs.tracking WHERE id >= $1 AND id < $2`,
				[]any{from.String(), below.String()}, []any{&id}, func() error {
					ids = append(ids, id)
					return nil
				})
			if err != nil {
				return err
			}
			slices.Sort(ids)
			ids = slices.Compact(ids)
		}
		return nil
	})
	return ids, err
}
