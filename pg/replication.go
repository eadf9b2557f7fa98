package pg

import (
	"context"

	"github.com/jackc/pgx/v5"

	"crumbs/model/retention"
)

// emptyOnSubscribers comes before a TRUNCATE or DROP of a partition. PostgreSQL sends
// neither to those who subscribe through the parent, so they would keep its rows,
// and stop at the first that is put back. A DELETE is sent.
//
// A publication can forbid the DELETE, by a row filter or by leaving out the key.
// That one is a fault, and must not keep days from being destroyed.
func emptyOnSubscribers(ctx context.Context, tx pgx.Tx, table string) error {
	var published bool
	err := tx.QueryRow(ctx, `
		SELECT relispartition AND current_setting('wal_level') = 'logical' AND EXISTS (SELECT FROM pg_publication WHERE pubviaroot)
		FROM pg_class WHERE oid = $1::text::regclass`, table).Scan(&published)
	if err != nil || !published {
		return err
	}
	err = pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error {
		_, err := savepoint.Exec(ctx, `DELETE FROM `+table)
		return err
	})
	if isForbiddenByPublication(err) {
		return nil
	}
	return err
}

// ForeignPublications lists the publications of crumbs' tables other than the one
// kind that is safe: every change to id, doc and expires_at, sent through the parent.
func (db *DB) ForeignPublications(ctx context.Context) ([]Exposure, error) {
	// Planning the query below takes longer than all the other checks of the catalog.
	var published bool
	if err := db.queryRow(ctx, `SELECT EXISTS (SELECT FROM pg_publication)`).Scan(&published); err != nil || !published {
		return nil, err
	}
	// PostgreSQL 14 has no column lists or row filters, so they are read by name from JSON.
	return db.exposures(ctx, `
		WITH ours AS (
			SELECT oid FROM day_tables UNION SELECT oid FROM pg_class WHERE relnamespace = 'crumbs'::regnamespace
		), offending AS (
			SELECT DISTINCT p.oid, pubname, puballtables FROM pg_publication p JOIN pg_publication_tables t USING (pubname)
			JOIN pg_namespace n ON nspname = schemaname JOIN pg_class c ON relnamespace = n.oid AND relname = tablename
			WHERE c.oid IN (SELECT oid FROM ours) AND NOT (c.oid = 'crumbs.tracking'::regclass AND pubinsert AND pubupdate AND pubdelete
				AND to_jsonb(t) @> '{"rowfilter": null}' AND to_jsonb(t) -> 'attnames' = '["id", "doc", "expires_at"]')
		)
		SELECT format('the publication %I sends more than id, doc and expires_at of crumbs.tracking, or not every change to them through that table', pubname),
			format(CASE WHEN puballtables THEN 'drop the publication %I, which covers every table of the database'
			            ELSE 'take crumbs'' tables out of the publication %I' END, pubname) || '; what its subscribers have stays with them',
			CASE WHEN puballtables THEN format('DROP PUBLICATION IF EXISTS %I', pubname) ELSE concat(
				(SELECT string_agg(format('ALTER PUBLICATION %I DROP TABLE ONLY %s;', pubname, prrelid::regclass), '')
				 FROM pg_publication_rel WHERE prpubid = offending.oid AND prrelid IN (SELECT oid FROM ours)),
				CASE WHEN current_setting('server_version_num')::int >= 150000 THEN format(
					'DO %L', format('BEGIN ALTER PUBLICATION %I DROP TABLES IN SCHEMA crumbs; EXCEPTION WHEN undefined_object THEN NULL; END', pubname)) END) END
		FROM offending ORDER BY 1`)
}

// Slots is what the logical replication slots of this database have yet to deliver.
type Slots struct {
	Count int64
	// Behind counts, for each erased person, the slots that have not passed the erasure.
	Behind map[retention.Person]int64
	// CatchingUp says that one of those has a reader just now.
	CatchingUp bool
}

// Slots reads the state of the slots. It passes over an erasure whose place in the
// write-ahead log lies ahead, as that one was restored from another server.
func (db *DB) Slots(ctx context.Context) (Slots, error) {
	slots := Slots{Behind: map[retention.Person]int64{}}
	err := db.with(ctx, func(conn *pgx.Conn) error {
		const own = `pg_replication_slots WHERE slot_type = 'logical' AND database = current_database()`
		if err := conn.QueryRow(ctx, `SELECT count(*) FROM `+own).Scan(&slots.Count); err != nil || slots.Count == 0 {
			return err
		}
		var (
			person [16]byte
			behind int64
			active bool
		)
		return forEach(ctx, conn, `
			SELECT person, count(DISTINCT slot_name), bool_or(active) FROM crumbs.erasures, `+own+` AND confirmed_flush_lsn < destroyed_lsn
			AND destroyed_lsn <= CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_insert_lsn() END
			GROUP BY person`, nil, []any{&person, &behind, &active}, func() error {
			slots.Behind[person], slots.CatchingUp = behind, slots.CatchingUp || active
			return nil
		})
	})
	return slots, err
}
