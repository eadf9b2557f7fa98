package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
)

// LastDates gives, for each spelling of an employee id, its last date from since on
// that has not expired by now.
func (db *DB) LastDates(ctx context.Context, since day.Date, now time.Time) (map[string]day.Date, error) {
	last := map[string]day.Date{}
	filter := Filter{Dates: func(date day.Date) bool { return date >= since }}
	return last, db.with(ctx, func(conn *pgx.Conn) error {
		return filter.inRanges(ctx, conn, func(tx pgx.Tx, dates []day.Date) error {
			// With no statistics the planner expects few rows. Its sort, or its workers, would double the cost.
			if _, err := tx.Exec(ctx, `
				SET LOCAL enable_sort = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_indexscan = off;
				SET LOCAL max_parallel_workers_per_gather = 0`); err != nil {
				return err
			}
			var text string
			from, below := idRange(dates[0], dates[len(dates)-1])
			return forEach(ctx, tx, `SELECT max(id) FROM crumbs.tracking WHERE id >= $1 AND id < $2 AND expires_at > $3 GROUP BY split_part(id, ':', 3)`,
				[]any{from, below, now}, []any{&text}, func() error {
					if id, ok := day.ParseID(text); ok {
						last[id.Employee] = max(last[id.Employee], id.Date)
					}
					return nil
				})
		})
	})
}
