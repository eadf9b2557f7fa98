package pg

import (
	"context"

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

// Exclusively runs a transaction during which no day is written and no rule
// changes. Its rules are those that stand once it has the lock.
func (db *DB) Exclusively(ctx context.Context, work func(*Tx) error) error {
	return db.inTx(ctx, func(tx pgx.Tx) error {
		if err := limitLockWait(ctx, tx, rulesLockWait); err != nil {
			return err
		}
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock($1)`, rulesLock); err != nil {
			return err
		}
		rules, err := db.rules(ctx, tx)
		if err != nil {
			return err
		}
		return work(&Tx{View{rules, db, tx}, tx})
	})
}
