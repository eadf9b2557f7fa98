package pg

import (
	"bytes"
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

// rewrite gives a table new files that hold the survivors and nothing else. The
// caller holds its ACCESS EXCLUSIVE lock.
//
// DELETE and VACUUM leave the bytes, and VACUUM FULL keeps them while an old
// snapshot is open. After TRUNCATE, such a snapshot sees only frozen rows, so
// anything but COPY FREEZE would have a running pg_dump miss the survivors.
func rewrite(ctx context.Context, tx pgx.Tx, table string, survivors []pgtype.TID) error {
	if len(survivors) == 0 {
		return truncate(ctx, tx, table)
	}
	// Not UNLOGGED: a crash during its rollback can keep PostgreSQL from starting (its bug 17731).
	_, err := tx.Exec(ctx, `CREATE TABLE crumbs.survivors (LIKE `+table+` INCLUDING COMPRESSION)`)
	if err != nil {
		return err
	}
	var (
		place  pgtype.TID
		places bytes.Buffer
	)
	err = forEach(ctx, tx, `INSERT INTO crumbs.survivors SELECT * FROM `+table+` WHERE ctid = ANY($1) RETURNING ctid`,
		[]any{survivors}, []any{&place}, func() error {
			_, err := fmt.Fprintln(&places, int64(place.BlockNumber)<<16|int64(place.OffsetNumber))
			return err
		})
	if err != nil {
		return err
	}
	if err := truncate(ctx, tx, table); err != nil {
		return err
	}
	// Under the session's plan_cache_mode, the trigger would plan its query again for each row.
	_, err = tx.Exec(ctx, `SET LOCAL plan_cache_mode = force_generic_plan;
		CREATE TRIGGER fetch_survivor BEFORE INSERT ON `+table+` FOR EACH ROW EXECUTE FUNCTION crumbs.fetch_survivor()`)
	if err != nil {
		return err
	}
	back, err := tx.Conn().PgConn().CopyFrom(ctx, &places, `COPY `+table+` (id) FROM STDIN (FREEZE)`)
	if err != nil {
		return err
	} else if back.RowsAffected() != int64(len(survivors)) {
		return fmt.Errorf("only %d of %d rows to keep came back, so nothing was destroyed", back.RowsAffected(), len(survivors))
	}
	_, err = tx.Exec(ctx, `DROP TRIGGER fetch_survivor ON `+table+`; DROP TABLE crumbs.survivors;
		SET LOCAL plan_cache_mode = `+sessionSettings["plan_cache_mode"])
	return err
}

func truncate(ctx context.Context, tx pgx.Tx, table string) error {
	if err := emptyOnSubscribers(ctx, tx, table); err != nil {
		return err
	}
	_, err := tx.Exec(ctx, `TRUNCATE `+table)
	return err
}

// ScrubWAL removes the write-ahead log up to now, where the server is ours. It
// also has the server unlink the files of truncated and dropped tables.
func (db *DB) ScrubWAL(ctx context.Context) error {
	if !db.Private() {
		return nil
	}
	return db.exec(ctx, `SELECT pg_switch_wal(); CHECKPOINT`)
}
