package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// with lends a connection. Every query goes through here, so that every error does.
func (db *DB) with(ctx context.Context, use func(*pgx.Conn) error) error {
	return safe(db.pool.AcquireFunc(ctx, func(conn *pgxpool.Conn) error {
		return budgetOf(ctx).chargeTimeout(func() error { return use(conn.Conn()) })
	}))
}

func (db *DB) inTx(ctx context.Context, work func(pgx.Tx) error) error {
	return db.with(ctx, func(conn *pgx.Conn) error { return pgx.BeginFunc(ctx, conn, work) })
}

func (db *DB) exec(ctx context.Context, sql string, args ...any) error {
	return db.with(ctx, func(conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, sql, args...)
		return err
	})
}

// queryRow runs its query when the row is scanned.
func (db *DB) queryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return rowFunc(func(into ...any) error {
		return db.with(ctx, func(conn *pgx.Conn) error { return conn.QueryRow(ctx, sql, args...).Scan(into...) })
	})
}

// queryRowByIndex is queryRow for a query that wants the first few rows of an index. A private
// database seldom has statistics, and without them the planner would collect and sort every match.
func (db *DB) queryRowByIndex(ctx context.Context, sql string, args ...any) pgx.Row {
	return rowFunc(func(into ...any) error {
		var steps pgx.Batch
		steps.Queue(`SELECT set_config('enable_bitmapscan', 'off', true), set_config('enable_sort', 'off', true)`)
		steps.Queue(sql, args...).QueryRow(func(row pgx.Row) error { return row.Scan(into...) })
		return db.with(ctx, func(conn *pgx.Conn) error { return conn.SendBatch(ctx, &steps).Close() })
	})
}

type rowFunc func(into ...any) error

func (f rowFunc) Scan(into ...any) error { return f(into...) }

func (db *DB) forEach(ctx context.Context, sql string, args, into []any, visit func() error) error {
	return db.with(ctx, func(conn *pgx.Conn) error { return forEach(ctx, conn, sql, args, into, visit) })
}

// briefly is the function of that name, on a connection of the pool.
func (db *DB) briefly(ctx context.Context, wait time.Duration, read func(pgx.Tx) error) error {
	return db.with(ctx, func(conn *pgx.Conn) error { return briefly(ctx, conn, wait, read) })
}

// withView lends a view that has neither rules nor a transaction.
func (db *DB) withView(ctx context.Context, read func(*View) error) error {
	return db.with(ctx, func(conn *pgx.Conn) error { return read(&View{db: db, q: conn}) })
}

// readNow is withView for a method of View.
func readNow[T any](ctx context.Context, db *DB, read func(*View, context.Context) (T, error)) (result T, err error) {
	err = db.withView(ctx, func(v *View) error {
		result, err = read(v, ctx)
		return err
	})
	return result, err
}

// querier is a connection or a transaction.
type querier interface {
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// forEach runs a query, and for each row fills into and calls visit.
func forEach(ctx context.Context, q querier, sql string, args, into []any, visit func() error) error {
	rows, err := q.Query(ctx, sql, args...)
	if err == nil {
		_, err = pgx.ForEachRow(rows, into, visit)
	}
	return err
}

// uuidsOf gives keyed hashes the type that pgx sends as uuid[].
func uuidsOf[T ~[16]byte](hashes []T) [][16]byte {
	uuids := make([][16]byte, len(hashes))
	for i, hash := range hashes {
		uuids[i] = hash
	}
	return uuids
}
