package pg

import (
	"context"

	"github.com/jackc/pgx/v5"

	"crumbs/model/retention"
	"crumbs/pg/private"
)

// Server reads the settings that make a server keep copies.
func (v *View) Server(ctx context.Context) (retention.ServerInfo, error) {
	info := retention.ServerInfo{Private: v.db.Private()}
	err := v.q.QueryRow(ctx, `
		SELECT current_setting('server_version_num')::int / 10000,
		       current_setting('archive_mode') <> 'off', current_setting('wal_keep_size') <> '0',
		       current_setting('wal_recycle')::boolean, (SELECT count(*) FROM pg_replication_slots),
		       current_setting('log_statement') IN ('mod', 'all')
		           OR current_setting('log_min_duration_statement') <> '-1'
		           OR current_setting('log_min_duration_sample') <> '-1'
		           OR current_setting('log_transaction_sample_rate')::float > 0,
		       (SELECT count(*) FROM pg_stat_replication WHERE NOT EXISTS (SELECT FROM pg_replication_slots WHERE active_pid = pid)),
		       coalesce(current_setting('auto_explain.log_min_duration', true), '') NOT IN ('', '-1')
		           OR lower(coalesce(current_setting('pgaudit.log', true), '')) NOT IN ('', 'none')
		           OR coalesce(current_setting('pgaudit.role', true), '') <> ''`).
		Scan(&info.MajorVersion, &info.ArchivesWAL, &info.KeepsWAL, &info.RecyclesWAL, &info.ReplicationSlots, &info.LogsStatements,
			&info.StandbysWithoutSlot, &info.LogsValues)
	return info, err
}

// NewerPostgres gives the major version that the private database could move to, or 0.
func (db *DB) NewerPostgres(ctx context.Context) (major int, err error) {
	if !db.Private() {
		return 0, nil
	}
	err = db.with(ctx, func(conn *pgx.Conn) error {
		major = private.Newer(ctx, majorVersion(conn.PgConn())).Major
		return nil
	})
	return major, err
}
