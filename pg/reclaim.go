package pg

import (
	"context"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
)

// Reclaim lets later writes reuse the room of the row versions that merges replaced,
// in each of these partitions that is mostly such room. A private server is seldom up
// for long enough to do so by itself. It destroys nothing: only a rewrite does.
func (db *DB) Reclaim(ctx context.Context, dates []day.Date) error {
	return db.with(ctx, func(conn *pgx.Conn) error {
		for _, date := range dates {
			var bloated bool
			err := briefly(ctx, conn, briefLockWait, func(tx pgx.Tx) error {
				// A row's own bytes, a tenth more for its pages, and as much again to spare.
				return tx.QueryRow(ctx, `
					SELECT pg_table_size($1::text::regclass) > 128 * 1024 + 2.2 * coalesce(sum(200 + pg_column_size(doc) + coalesce(pg_column_size(merge_state), 0)), 0)
					FROM `+partition(date), partition(date)).Scan(&bloated)
			})
			if err == nil && bloated {
				_, err = conn.Exec(ctx, `VACUUM (SKIP_LOCKED, TRUNCATE false) `+partition(date))
			}
			// A purge that has the partition, or has dropped it, leaves no room to reclaim.
			if err = unlessDropped(err); err != nil && !hasCode(err, pgerrcode.LockNotAvailable) {
				return err
			}
		}
		return nil
	})
}
