package pg

import (
	"context"

	"github.com/jackc/pgx/v5"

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
