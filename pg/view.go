package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/retention"
)

// View reads the database on one connection, beside the rules that it found.
type View struct {
	Rules *retention.Rules

	db *DB
	q  querier
}

// Snapshot gives a view of one moment. It takes the lock before its transaction
// starts, because a partition that is rewritten changes even under an open snapshot.
func (db *DB) Snapshot(ctx context.Context, read func(*View) error) error {
	return db.withSessionLock(ctx, `SELECT pg_advisory_lock_shared($1)`, rulesLock, func(conn *pgx.Conn) error {
		return pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly}, func(tx pgx.Tx) error {
			rules, err := db.rules(ctx, tx)
			if err != nil {
				return err
			}
			return read(&View{rules, db, tx})
		})
	})
}

// Tx is a transaction that may destroy days or change the rules.
type Tx struct {
	View
	tx pgx.Tx
}

// Exclusively runs a transaction during which nobody else changes a rule or
// destroys a day. Its rules are those that stand once it has the lock. Imports go
// on, so that one which is stuck holds up only its own date.
func (db *DB) Exclusively(ctx context.Context, work func(*Tx) error) error {
	return db.withLocks(ctx, longLockWait, work, rulesLock)
}

// WithoutImports is Exclusively with no import writing either.
func (db *DB) WithoutImports(ctx context.Context, work func(*Tx) error) error {
	return db.withLocks(ctx, longLockWait, work, rulesLock, importLock)
}

func (db *DB) withLocks(ctx context.Context, wait time.Duration, work func(*Tx) error, locks ...int64) error {
	return db.inTx(ctx, func(tx pgx.Tx) error {
		if err := awaitLock(ctx, tx, wait, `SELECT pg_advisory_xact_lock(id) FROM unnest($1::bigint[]) id`, locks); err != nil {
			return err
		}
		rules, err := db.rules(ctx, tx)
		if err != nil {
			return err
		}
		return work(&Tx{View{rules, db, tx}, tx})
	})
}
