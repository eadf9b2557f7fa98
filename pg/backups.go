package pg

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// Backup is a backup on record.
type Backup struct {
	ID, Place  string
	Recipients []string
	// Summary is what its last refresh left.
	Summary retention.BackupSummary
}

// Backups lists the backups on record.
func (db *DB) Backups(ctx context.Context) (backups []Backup, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		rows, err := conn.Query(ctx, `
			SELECT id, place, recipients, coalesce(summary, '{}') FROM crumbs.backups LEFT JOIN crumbs.backup_summaries USING (id, place) ORDER BY place, id`)
		if err == nil {
			backups, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Backup])
		}
		return err
	})
	return backups, err
}

// SaveBackup puts a backup on record, or brings its record up to date, together with the events.
func (db *DB) SaveBackup(ctx context.Context, backup *Backup, events ...ledger.Event) error {
	return db.inTx(ctx, func(tx pgx.Tx) error {
		_, err := tx.Exec(ctx, `
			WITH listed AS (
				INSERT INTO crumbs.backups (id, place, recipients) VALUES ($1, $2, coalesce($3::text[], '{}'))
				ON CONFLICT (id, place) DO UPDATE SET recipients = excluded.recipients WHERE backups.recipients <> excluded.recipients)
			INSERT INTO crumbs.backup_summaries (id, place, summary) VALUES ($1, $2, $4) ON CONFLICT (id, place) DO UPDATE SET summary = $4`,
			backup.ID, backup.Place, backup.Recipients, backup.Summary)
		for i := 0; err == nil && i < len(events); i++ {
			_, err = appendEvent(ctx, tx, events[i])
		}
		return err
	})
}

// ForgetBackup drops a backup's record, and records the event.
func (db *DB) ForgetBackup(ctx context.Context, backup *Backup, event ledger.Event) error {
	return db.execRecorded(ctx, event, `
		WITH listed AS (DELETE FROM crumbs.backups WHERE id = $1 AND place = $2)
		DELETE FROM crumbs.backup_summaries WHERE id = $1 AND place = $2`, backup.ID, backup.Place)
}

// WithBackupLock runs work while nobody else changes a backup. It gives ErrBusy if
// someone still does after wait.
func (db *DB) WithBackupLock(ctx context.Context, wait time.Duration, work func() error) (workErr error) {
	// The lock's session only idles, so the one that has read the catalog is kept for the work.
	used, err := db.pool.Acquire(ctx)
	if err != nil {
		return safe(err)
	}
	defer used.Release()
	err = db.inTx(ctx, func(tx pgx.Tx) error {
		used.Release()
		err := awaitLock(ctx, tx, wait, `SELECT pg_advisory_xact_lock($1)`, backupLock)
		if err == nil {
			workErr = work()
		}
		return err
	})
	return cmp.Or(workErr, err)
}
