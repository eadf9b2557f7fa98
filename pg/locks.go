package pg

import (
	"context"
	"hash/crc32"
	"time"

	"crumbs/model/day"

	"github.com/jackc/pgx/v5"
)

// Advisory locks. Their numbers must stay, as an older crumbs may use the same
// database. docs/architecture.md gives the order in which they are taken.
const (
	lockSpace = 0x6372756d // "crum"

	migrationLock = lockSpace << 32
	// rulesLock is exclusive for those who change the rules or destroy days, and
	// shared by those who count days or work on an inbox's files.
	rulesLock = lockSpace<<32 + 1
	// importLock is shared by the batches of imports, and exclusive for a change
	// of the policy and for dropping a partition.
	importLock = lockSpace<<32 + 2
	// inboxLock is held by whoever moves or destroys the files of any inbox.
	inboxLock = lockSpace<<32 + 100
	// backupLock is held by whoever changes any backup.
	backupLock = lockSpace<<32 + 110
	// These are held for the whole of a scheduled purge or a nightly run.
	purgeLock = lockSpace<<32 + 204
	runLock   = lockSpace<<32 + 212
	// keysLock is held by whoever uses or changes the signing keys.
	// Only a job's lock comes before it, and only the ledger's head after it.
	keysLock = lockSpace<<32 + 300
)

const (
	// longLockWait outlasts any batch of an import and any rewrite of a partition.
	longLockWait = 2 * time.Minute
	// repairLockWait is how long the closing of an incident waits for a table.
	repairLockWait = 10 * time.Second
	// briefLockWait is for work that can as well be done later.
	briefLockWait = 100 * time.Millisecond
)

// LockStripes is the number of locks that the employees of one date are spread over,
// so that several connections can write that date at once.
const LockStripes = 16

// LockStripe gives an employee's stripe.
func LockStripe(employee string) int { return int(crc32.ChecksumIEEE([]byte(employee)) % LockStripes) }

// withSessionLock lends a connection that holds an advisory lock across transactions.
func (db *DB) withSessionLock(ctx context.Context, lockSQL string, lock int64, use func(*pgx.Conn) error) error {
	return db.with(ctx, func(conn *pgx.Conn) error {
		defer releaseSessionLocks(ctx, conn)
		if _, err := conn.Exec(ctx, lockSQL, lock); err != nil {
			return err
		}
		return use(conn)
	})
}

// releaseSessionLocks keeps the connection if it can: a new one would have to
// read the catalog of every partition again.
func releaseSessionLocks(ctx context.Context, conn *pgx.Conn) {
	if _, err := conn.Exec(ctx, `SELECT pg_advisory_unlock_all()`); err != nil {
		_ = conn.Close(context.WithoutCancel(ctx))
	}
}

// AwaitImportsOf waits for the batches that are writing any of the dates, and
// keeps new ones from starting until the transaction ends.
func (t *Tx) AwaitImportsOf(ctx context.Context, first, last day.Date) error {
	return awaitLock(ctx, t.tx, longLockWait, `SELECT pg_advisory_xact_lock($1, stripe) FROM generate_series($2::int, $3::int) stripe`,
		lockSpace, int32(first)*LockStripes, int32(last+1)*LockStripes-1)
}
