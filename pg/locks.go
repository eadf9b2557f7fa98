package pg

import (
	"context"
	"hash/crc32"
	"time"

	"crumbs/model/day"

	"github.com/jackc/pgx/v5"
)

// Advisory locks, in the order in which they are taken. The ledger's head row
// comes last of all.
const (
	lockSpace = 0x6372756d // "crum"

	migrationLock = lockSpace << 32
	// rulesLock is exclusive for those who change the rules or destroy days, and
	// shared by those who count days or work on an inbox's files.
	rulesLock = lockSpace<<32 + 1
	// importLock is shared by the batches of imports, and exclusive for a change
	// of the policy and for dropping a partition.
	importLock = lockSpace<<32 + 2
)

const (
	// rulesLockWait outlasts any batch of an import and any rewrite of a partition.
	rulesLockWait = 2 * time.Minute
	// briefLockWait is for work that can as well be done later.
	briefLockWait = 100 * time.Millisecond
)

// LockStripes is the number of locks that the employees of one date are spread over,
// so that several connections can write that date at once.
const LockStripes = 16

// LockStripe gives an employee's stripe.
func LockStripe(employee string) int { return int(crc32.ChecksumIEEE([]byte(employee)) % LockStripes) }

func (db *DB) inTx(ctx context.Context, work func(pgx.Tx) error) error {
	return db.with(ctx, func(conn *pgx.Conn) error { return pgx.BeginFunc(ctx, conn, work) })
}

func shareRulesLock(ctx context.Context, tx pgx.Tx) error {
	return awaitLock(ctx, tx, rulesLockWait, `SELECT pg_advisory_xact_lock_shared($1)`, rulesLock)
}

// withSessionLock lends a connection of its own that holds an advisory lock
// across transactions. Closing the connection lets go of the lock.
func (db *DB) withSessionLock(ctx context.Context, lockSQL string, lock int64, use func(*pgx.Conn) error) error {
	pooled, err := db.pool.Acquire(ctx)
	if err != nil {
		return safe(err)
	}
	conn := pooled.Hijack()
	defer conn.Close(context.WithoutCancel(ctx))
	if _, err := conn.Exec(ctx, lockSQL, lock); err != nil {
		return safe(err)
	}
	return safe(use(conn))
}

// AwaitImportsOf waits for the batches that are writing any of the dates, and
// keeps new ones from starting until the transaction ends.
func (t *Tx) AwaitImportsOf(ctx context.Context, first, last day.Date) error {
	return awaitLock(ctx, t.tx, rulesLockWait, `SELECT pg_advisory_xact_lock($1, stripe) FROM generate_series($2::int, $3::int) stripe`,
		lockSpace, int32(first)*LockStripes, int32(last+1)*LockStripes-1)
}
