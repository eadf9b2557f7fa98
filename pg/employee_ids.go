package pg

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
)

// EmployeeIDs lists in order everyone who has a stored day, expired or not, and these
// digits in their id. With no digits that is everyone.
func (db *DB) EmployeeIDs(ctx context.Context, digits string) (ids []string, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		dates, err := partitionDates(ctx, conn)
		if err != nil {
			return err
		}
		for some := range slices.Chunk(dates, partitionsAtOnce) {
			var id string
			from, below := day.ID{Date: some[0]}, day.ID{Date: some[len(some)-1] + 1}
			err := forEach(ctx, conn, `SELECT DISTINCT right(id, -17) FROM crumbs.tracking WHERE id >= $1 AND id < $2 AND id LIKE $3`,
				[]any{from.String(), below.String(), strings.Repeat("_", 17) + "%" + digits + "%"}, []any{&id}, func() error {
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
