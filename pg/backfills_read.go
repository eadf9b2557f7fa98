package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"crumbs/model/retention"
)

// StoredBackfill is a backfill of which the queue holds anything.
type StoredBackfill struct {
	ID                  BackfillID
	Token               retention.Token
	StartedAt, ActiveAt time.Time
	Ended               bool // it only waits to be removed
	Running             bool // its command holds its lock
}

// StoredBackfills lists every backfill in the queue. It gives ErrBusy after waiting that long for a lock.
func (db *DB) StoredBackfills(ctx context.Context, wait time.Duration) (all []StoredBackfill, err error) {
	var (
		b     StoredBackfill
		token pgtype.UUID
	)
	err = db.readQueue(ctx, wait, `
		SELECT id, token, started_at, active_at, EXISTS (
			SELECT FROM pg_locks JOIN pg_database d ON d.oid = database
			WHERE locktype = 'advisory' AND datname = current_database()
			  AND oidsend(classid) || oidsend(objid) = substr(uuid_send(token), 1, 8))
		FROM crumbs.backfills ORDER BY id`, nil,
		[]any{&b.ID, &token, &b.StartedAt, &b.ActiveAt, &b.Running}, func() error {
			b.Token, b.Ended = token.Bytes, !token.Valid
			all = append(all, b)
			return nil
		})
	return all, err
}

// BackfillContent is one encrypted value of a backfill. Exactly one field is set.
type BackfillContent struct{ Settings, Inputs, Details []byte }

// ReadBackfill shows all of a backfill's encrypted content to visit, that of
// finished batches too. It gives ErrBusy after waiting that long for a lock.
func (db *DB) ReadBackfill(ctx context.Context, id BackfillID, wait time.Duration, visit func(BackfillContent)) error {
	var c BackfillContent
	return db.readQueue(ctx, wait, `
		SELECT settings, NULL::bytea, NULL::bytea FROM crumbs.backfills WHERE id = $1
		UNION ALL SELECT NULL, inputs, NULL FROM crumbs.backfill_batches WHERE backfill = $1
		UNION ALL SELECT NULL, NULL, details FROM crumbs.backfill_results WHERE backfill = $1`,
		[]any{id}, []any{&c.Settings, &c.Inputs, &c.Details}, func() error {
			visit(c)
			return nil
		})
}

func (db *DB) readQueue(ctx context.Context, wait time.Duration, sql string, args, into []any, visit func() error) error {
	return db.briefly(ctx, wait, func(tx pgx.Tx) error { return forEach(ctx, tx, sql, args, into, visit) })
}
