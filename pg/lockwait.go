package pg

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
)

// lockBudget is the time that a job has left to wait for locks.
type lockBudget struct{ left atomic.Int64 }

type lockBudgetKey struct{}

// overdraft is how far a job may exceed its budget in brief waits, so that it can
// still record what it did while other writers queue for the ledger.
const overdraft = 4 * time.Second

// WithLockBudget limits the time that all work under the context waits for locks.
func WithLockBudget(ctx context.Context, total time.Duration) context.Context {
	budget := new(lockBudget)
	budget.left.Store(int64(total - overdraft))
	return context.WithValue(ctx, lockBudgetKey{}, budget)
}

// budgetOf is nil for work that has no budget.
func budgetOf(ctx context.Context) *lockBudget {
	budget, _ := ctx.Value(lockBudgetKey{}).(*lockBudget)
	return budget
}

// timeout gives the lock_timeout for a wait, cut to what the budget allows. It is
// never 0, which would mean for ever.
func (b *lockBudget) timeout(wait time.Duration) int64 {
	if b != nil {
		left := time.Duration(b.left.Load())
		wait = min(wait, max(left, min(briefLockWait, left+overdraft)))
	}
	return max(1, wait.Milliseconds())
}

func (b *lockBudget) charge(since time.Time) {
	if b != nil {
		b.left.Add(-int64(time.Since(since)))
	}
}

// chargeTimeout charges all the time of work that ends in a lock timeout, since
// nothing says how long its statements waited.
func (b *lockBudget) chargeTimeout(work func() error) error {
	if b == nil {
		return work()
	}
	started, left := time.Now(), b.left.Load()
	err := work()
	if hasCode(err, pgerrcode.LockNotAvailable) {
		b.left.Store(left) // or its earlier waits would count twice
		b.charge(started)
	}
	return err
}

// applyBudget gives a connection the lock_timeout of the work that borrows it. The
// connection remembers its value, which spares most borrowers a round trip.
func applyBudget(ctx context.Context, conn *pgx.Conn) (usable bool, err error) {
	var timeout int64 // 0, as in sessionSettings, waits for ever
	if budget := budgetOf(ctx); budget != nil {
		timeout = budget.timeout(longLockWait)
	}
	remembered := conn.PgConn().CustomData()
	if current, _ := remembered["lock_timeout"].(int64); current != timeout {
		_, err = conn.Exec(ctx, fmt.Sprintf(`SET lock_timeout = %d`, timeout))
		remembered["lock_timeout"] = timeout
	}
	return err == nil, err
}

// lockWaitSQL limits each wait for a lock, until the transaction ends.
func lockWaitSQL(ctx context.Context, wait time.Duration) string {
	return fmt.Sprintf(`SET LOCAL lock_timeout = %d`, budgetOf(ctx).timeout(wait))
}

func limitLockWait(ctx context.Context, tx pgx.Tx, wait time.Duration) error {
	_, err := tx.Exec(ctx, lockWaitSQL(ctx, wait))
	return err
}

// briefly reads in a transaction or savepoint, and rolls it back to let go of the locks.
func briefly(ctx context.Context, q querier, wait time.Duration, read func(pgx.Tx) error) error {
	if conn, ok := q.(*pgx.Conn); ok {
		tx, err := conn.BeginTx(ctx, pgx.TxOptions{BeginQuery: `BEGIN; ` + lockWaitSQL(ctx, wait)})
		if err != nil {
			return err
		}
		return cmp.Or(read(tx), tx.Rollback(ctx))
	}
	// pgx would leave each savepoint open, so that a scan of many dates nested them ever deeper.
	tx := q.(pgx.Tx)
	if _, err := tx.Exec(ctx, `SAVEPOINT briefly; `+lockWaitSQL(ctx, wait)); err != nil {
		return err
	}
	err := read(tx)
	_, undone := tx.Exec(ctx, `ROLLBACK TO briefly; RELEASE briefly`)
	return cmp.Or(err, undone)
}

// awaitLock runs a statement whose time goes into waiting for a lock.
func awaitLock(ctx context.Context, tx pgx.Tx, wait time.Duration, sql string, args ...any) error {
	if err := limitLockWait(ctx, tx, wait); err != nil {
		return err
	}
	started := time.Now()
	if _, err := tx.Exec(ctx, sql, args...); err != nil {
		return err
	}
	budgetOf(ctx).charge(started)
	return limitLockWait(ctx, tx, longLockWait)
}

// ExplainBusy adds to ErrBusy the sessions that have had our locks the longest, job locks aside.
// It names only programs that it knows, as a session may call itself anything.
func (db *DB) ExplainBusy(ctx context.Context, cause error) error {
	if !errors.Is(cause, ErrBusy) {
		return cause
	}
	var sessions []string
	err := db.queryRow(ctx, `SELECT array(
		SELECT format('PostgreSQL process %s (%s%s)', pid,
		              coalesce(substring(application_name FROM '^(crumbs|pg_dump|psql)'), 'another program'),
		              ', in a transaction for ' || round(extract(epoch FROM now() - xact_start)) || ' s')
		FROM pg_stat_activity
		WHERE coalesce(xact_start < now() - interval '1 second', true) AND pid IN (
			SELECT pid FROM pg_locks LEFT JOIN pg_class ON pg_class.oid = relation
			WHERE granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
			  AND (relnamespace = 'crumbs'::regnamespace OR locktype = 'advisory' AND classid = $1 AND objid < $2))
		ORDER BY xact_start LIMIT 3)`, lockSpace, purgeLock-lockSpace<<32).Scan(&sessions)
	if err != nil || len(sessions) == 0 {
		return cause
	}
	return fmt.Errorf("%w: %s; let it go on or end it, and run the command again", cause, strings.Join(sessions, ", "))
}
