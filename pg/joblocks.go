package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/ledger"
)

// jobLocks are taken before all other locks.
var jobLocks = map[ledger.Kind]int64{ledger.Purge: purgeLock, ledger.Run: runLock}

// WithJobLock runs work while no other process runs a job of that kind under
// this lock. If one does, it calls onWait and waits for its end.
func (db *DB) WithJobLock(ctx context.Context, kind ledger.Kind, onWait func(), work func() error) (jobErr error) {
	lock := jobLocks[kind]
	err := db.with(ctx, func(conn *pgx.Conn) error {
		defer releaseSessionLocks(ctx, conn)
		var free bool
		if err := conn.QueryRow(ctx, `SELECT pg_try_advisory_lock($1)`, lock).Scan(&free); err != nil {
			return err
		}
		if !free {
			onWait()
			if _, err := conn.Exec(ctx, `SELECT pg_advisory_lock($1)`, lock); err != nil {
				return err
			}
		}
		jobErr = work()
		return nil
	})
	if err != nil {
		return err
	}
	return jobErr
}

// UnpurgedSince gives the end of the last complete purge or, if there was none,
// the time of the first write. It is zero if there was neither.
func (db *DB) UnpurgedSince(ctx context.Context) (time.Time, error) {
	var since pgtype.Timestamptz
	err := db.queryRow(ctx, `SELECT coalesce(
		(SELECT at FROM crumbs.ledger WHERE kind = $1 AND body -> 'failed' IS NULL AND at`+notAhead+` ORDER BY seq DESC LIMIT 1),
		(SELECT at FROM crumbs.ledger WHERE kind = $2 AND at`+notAhead+` ORDER BY seq LIMIT 1))`, ledger.Purge.String(), ledger.Write.String()).Scan(&since)
	return since.Time.UTC(), err
}
