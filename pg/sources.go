package pg

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// Sources lists the places that runs read, as they were last seen.
func (db *DB) Sources(ctx context.Context) (sources []retention.Source, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		var (
			source retention.Source
			readAt *time.Time
		)
		return forEach(ctx, conn, `SELECT name, read_at, failed, ran_at, contents FROM crumbs.sources ORDER BY name`, nil,
			[]any{&source.Name, &readAt, &source.Failed, &source.RanAt, &source.SourceContents}, func() error {
				if readAt != nil {
					source.ReadAt = *readAt
				}
				sources, source = append(sources, source), retention.Source{}
				return nil
			})
	})
	return sources, err
}

// AddSource has reports and erasures take in a source from now on.
func (db *DB) AddSource(ctx context.Context, name string) error {
	return db.exec(ctx, `INSERT INTO crumbs.sources (name) VALUES ($1) ON CONFLICT DO NOTHING`, name)
}

// SaveSource keeps what a whole reading found.
func (db *DB) SaveSource(ctx context.Context, name string, contents retention.SourceContents) error {
	return db.exec(ctx, `UPDATE crumbs.sources SET read_at = clock_timestamp(), failed = false, contents = $2 WHERE name = $1`, name, contents)
}

// NoteSourceFailed leaves what the last whole reading found.
func (db *DB) NoteSourceFailed(ctx context.Context, name string) error {
	return db.exec(ctx, `UPDATE crumbs.sources SET failed = true WHERE name = $1`, name)
}

// NoteSourceRun says which source a run without failures was for. The ledger does not.
func (db *DB) NoteSourceRun(ctx context.Context, name string) error {
	return db.exec(ctx, `UPDATE crumbs.sources SET ran_at = clock_timestamp() WHERE name = $1`, name)
}

// ForgetSource drops a source, and records the event.
func (db *DB) ForgetSource(ctx context.Context, name string, event ledger.Event) error {
	return db.execRecorded(ctx, event, `DELETE FROM crumbs.sources WHERE name = $1`, name)
}
