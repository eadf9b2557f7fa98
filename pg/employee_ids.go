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
			// Without statistics, the planner would go through the index for a range that
			// takes every row, which is twice as slow. So needless bounds are left out.
			var from, below *string
			if first := some[0]; first != dates[0] {
				from = new(day.ID{Date: first}.String())
			}
			if last := some[len(some)-1]; last != dates[len(dates)-1] {
				below = new(day.ID{Date: last + 1}.String())
			}
			var id string
			err := forEach(ctx, conn, `
				SELECT DISTINCT right(id, -17) FROM crumbs.tracking
				WHERE ($1::text IS NULL OR id >= $1) AND ($2::text IS NULL OR id < $2) AND id LIKE $3`,
				[]any{from, below, strings.Repeat("_", 17) + "%" + digits + "%"}, []any{&id}, func() error {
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
