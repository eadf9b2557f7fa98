package pg

import (
	"context"
	"encoding/binary"
	"errors"

	"github.com/jackc/pgx/v5"

	"crumbs/model/retention"
)

// BackfillID numbers a backfill. No number is used twice.
type BackfillID int64

// ErrBackfillRunning says that another process runs the same backfill.
var ErrBackfillRunning = errors.New("the same backfill is running elsewhere")

func backfillLock(token retention.Token) int64 { return int64(binary.BigEndian.Uint64(token[:])) }

// OpenBackfill starts or resumes the backfill with this token. The process holds
// the token's advisory lock until it leaves the queue.
func (q *Queue) OpenBackfill(token retention.Token, settings []byte) (id BackfillID, resumed bool, err error) {
	err = q.withControl(func(ctx context.Context, conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `
			INSERT INTO crumbs.backfills (token, settings) SELECT $1, $2 WHERE pg_try_advisory_lock($3)
			ON CONFLICT (token) DO UPDATE SET paused = false, active_at = now()
			RETURNING id, xmax <> 0`, [16]byte(token), settings, backfillLock(token)).Scan(&id, &resumed)
	})
	if errors.Is(err, pgx.ErrNoRows) {
		err = ErrBackfillRunning
	}
	return id, resumed, err
}

// PauseBackfill takes the workers off a backfill until it is opened again.
func (q *Queue) PauseBackfill(id BackfillID) error {
	return q.withControl(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, `UPDATE crumbs.backfills SET paused = true, active_at = now() WHERE id = $1`, id)
		return err
	})
}

// Enqueue adds the batches that pack makes of those inputs which the backfill has
// never queued.
func (q *Queue) Enqueue(ctx context.Context, id BackfillID, inputs [][16]byte, pack func(isNew map[[16]byte]bool) ([]QueuedBatch, error)) error {
	return q.DB.inTx(ctx, func(tx pgx.Tx) error {
		var token [16]byte
		isNew := make(map[[16]byte]bool, len(inputs))
		err := forEach(ctx, tx, `
			INSERT INTO crumbs.backfill_inputs (backfill, token) SELECT $1, unnest($2::uuid[])
			ON CONFLICT DO NOTHING RETURNING token`, []any{id, inputs}, []any{&token}, func() error {
			isNew[token] = true
			return nil
		})
		if err != nil {
			return err
		}
		batches, err := pack(isNew)
		if err != nil {
			return err
		}
		bytes, err := insertBatches(ctx, tx, id, batches)
		if err == nil {
			_, err = tx.Exec(ctx, `UPDATE crumbs.backfills SET total_bytes = total_bytes + $2, active_at = now() WHERE id = $1`, id, bytes)
		}
		return err
	})
}

// AddSpelling adds to those that the backfill has under the token, if these are exactly
// `known` many. It gives all of them. The commit of any day that follows makes it durable.
func (db *DB) AddSpelling(ctx context.Context, id BackfillID, token retention.Token, spelling []byte, known int) (all [][]byte, err error) {
	err = db.queryRow(ctx, `
		INSERT INTO crumbs.backfill_inputs AS old (backfill, token, spellings)
		SELECT $1, $2, ARRAY[$3::bytea] FROM set_config('synchronous_commit', 'off', true)
		ON CONFLICT (backfill, token) DO UPDATE
		SET spellings = CASE cardinality(old.spellings) WHEN $4 THEN old.spellings || excluded.spellings ELSE old.spellings END
		RETURNING spellings`, id, [16]byte(token), spelling, known).Scan(&all)
	return all, err
}

// BackfillState is how far a backfill has come, across all workers.
type BackfillState struct {
	TotalBytes, DoneBytes int64
	BatchesLeft           int
}

// BackfillState counts what running jobs have read as done.
func (q *Queue) BackfillState(id BackfillID) (state BackfillState, err error) {
	err = q.withControl(func(ctx context.Context, conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `
			SELECT total_bytes, done_bytes + read, batches FROM crumbs.backfills, (
				SELECT coalesce(sum(read_bytes), 0)::bigint AS read, count(*) AS batches
				FROM crumbs.backfill_batches WHERE backfill = $1 AND NOT done) unfinished
			WHERE id = $1`, id).Scan(&state.TotalBytes, &state.DoneBytes, &state.BatchesLeft)
	})
	return state, err
}

// ActiveBackfills lists those that are not paused and have queued something.
func (q *Queue) ActiveBackfills() (ids []BackfillID, err error) {
	err = q.withControl(func(ctx context.Context, conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `SELECT array(SELECT id FROM crumbs.backfills WHERE NOT paused AND total_bytes > 0)`).Scan(&ids)
	})
	return ids, err
}

// BackfillSettings gives what the backfill was opened with, or nil if it has ended.
func (db *DB) BackfillSettings(ctx context.Context, id BackfillID) (settings []byte, err error) {
	err = db.queryRow(ctx, `SELECT (SELECT settings FROM crumbs.backfills WHERE id = $1)`, id).Scan(&settings)
	return settings, err
}
