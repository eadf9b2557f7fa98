package pg

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// rewrite gives a table new files that hold the rows which meet the condition, and
// nothing else. The caller holds its ACCESS EXCLUSIVE lock.
//
// DELETE and VACUUM leave the bytes, and VACUUM FULL keeps them while an old
// snapshot is open. After TRUNCATE, such a snapshot sees only frozen rows, so
// anything but COPY FREEZE would have a running pg_dump miss the survivors.
func rewrite(ctx context.Context, tx pgx.Tx, table, condition string, args ...any) error {
	// Not UNLOGGED: a crash during its rollback can keep PostgreSQL from starting (its bug 17731).
	_, err := tx.Exec(ctx, `CREATE TABLE crumbs.survivors (LIKE `+table+` INCLUDING COMPRESSION)`)
	if err != nil {
		return err
	}
	saved, err := tx.Exec(ctx, `INSERT INTO crumbs.survivors SELECT * FROM `+table+` WHERE `+condition, args...)
	if err == nil {
		err = truncate(ctx, tx, table)
	}
	if err == nil && saved.RowsAffected() > 0 {
		err = copySurvivorsBack(ctx, tx, table, int(saved.RowsAffected()))
	}
	if err == nil {
		_, err = tx.Exec(ctx, `DROP TABLE crumbs.survivors`)
	}
	return err
}

// copySurvivorsBack sends COPY one placeholder for each row, which the trigger
// replaces with the next survivor. So no row leaves the server.
func copySurvivorsBack(ctx context.Context, tx pgx.Tx, table string, count int) error {
	_, err := tx.Exec(ctx, `CREATE TRIGGER fetch_survivor BEFORE INSERT ON `+table+` FOR EACH ROW EXECUTE FUNCTION crumbs.fetch_survivor()`)
	if err != nil {
		return err
	}
	placeholders := strings.NewReader("1\n" + strings.Repeat("0\n", count-1))
	back, err := tx.Conn().PgConn().CopyFrom(ctx, placeholders, `COPY `+table+` (id) FROM STDIN (FREEZE)`)
	if err != nil {
		return err
	} else if back.RowsAffected() != int64(count) {
		return fmt.Errorf("only %d of %d rows to keep came back, so nothing was destroyed", back.RowsAffected(), count)
	}
	_, err = tx.Exec(ctx, `CLOSE survivors; DROP TRIGGER fetch_survivor ON `+table)
	return err
}

// rewriteWithout is rewrite for a table whose ids are numbers.
func rewriteWithout(ctx context.Context, tx pgx.Tx, table string, ids []int64) error {
	return rewrite(ctx, tx, table, `id <> ALL(coalesce($1::bigint[], '{}'))`, ids)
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
