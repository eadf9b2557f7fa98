package pg

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river/rivermigrate"

	"crumbs/model/day"
)

// ErrNotEmpty says that a restore would replace something.
var ErrNotEmpty = errors.New("the database is not empty")

var errUnfinishedRestore = errors.New("a restore into this database is running or was interrupted; let it end, or run `crumbs restore` again")

// Loader fills an empty database. Until it has finished, no other command opens that.
type Loader struct {
	db   *DB
	conn *pgx.Conn
}

// Load runs work on a database that was opened with Location.AsFound. It takes one
// in which nothing has happened, or whose restore was interrupted. If work fails,
// the database is empty again.
func (db *DB) Load(ctx context.Context, work func(*Loader) error) error {
	return db.withSessionLock(ctx, `SELECT  pg_advisory_lock($1)`, migrationLock, func(conn *pgx.Conn) error {
		l := &Loader{db, conn}
		if err := l.claim(ctx); err != nil {
			return err
		}
		err := work(l)
		if err != nil && db.refuseUnfinishedRestore(ctx) != nil && l.clear(ctx) == nil {
			_, _ = conn.Exec(ctx, `DROP TABLE crumbs.unfinished_restore`) // or else the next restore does
			_ = db.ScrubWAL(ctx)
		}
		return err
	})
}

func (db *DB) refuseUnfinishedRestore(ctx context.Context) error {
	var unfinished bool
	err := db.queryRow(ctx, `SELECT to_regclass('crumbs.unfinished_restore') IS NOT NULL`).Scan(&unfinished)
	if unfinished {
		return errUnfinishedRestore
	}
	return err
}

func (l *Loader) claim(ctx context.Context) error {
	if err := createSchema(ctx, l.conn); err != nil {
		return err
	}
	var empty, hasLedger bool
	err := l.conn.QueryRow(ctx, `
		SELECT to_regclass('crumbs.unfinished_restore') IS NOT NULL OR NOT EXISTS (SELECT FROM pg_class WHERE relnamespace = 'crumbs'::regnamespace),
		       to_regclass('crumbs.ledger') IS NOT NULL`).Scan(&empty, &hasLedger)
	if err == nil && !empty && hasLedger {
		err = l.conn.QueryRow(ctx, `SELECT NOT EXISTS (SELECT FROM crumbs.ledger WHERE seq > 1) AND NOT EXISTS (SELECT FROM crumbs.tracking)`).Scan(&empty)
	}
	if err != nil {
		return err
	} else if !empty {
		return ErrNotEmpty
	}
	_, err = l.conn.Exec(ctx, `CREATE TABLE IF NOT EXISTS crumbs.unfinished_restore ()`)
	return err
}

// clear keeps the schema, which its owner may have no right to make again. It drops
// one object at a time, so that thousands of partitions do not use up the lock slots.
func (l *Loader) clear(ctx context.Context) error {
	var drops []string
	err := l.conn.QueryRow(ctx, `SELECT array(
		SELECT format('DROP %s IF EXISTS %s CASCADE', kind, name) FROM (
			SELECT CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, oid::regclass::text, 1 - relispartition::int FROM pg_class
			WHERE relnamespace = 'crumbs'::regnamespace AND relkind IN ('r', 'p', 'v', 'S') AND relname <> 'unfinished_restore'
			UNION ALL SELECT 'ROUTINE', oid::regprocedure::text, 2 FROM pg_proc WHERE pronamespace = 'crumbs'::regnamespace
			UNION ALL SELECT 'TYPE', oid::regtype::text, 3 FROM pg_type WHERE typnamespace = 'crumbs'::regnamespace AND typtype IN ('d', 'e')
		) objects (kind, name, turn) ORDER BY turn, kind DESC)`).Scan(&drops)
	for i := 0; err == nil && i < len(drops); i++ {
		_, err = l.conn.Exec(ctx, drops[i])
	}
	return err
}

// Start gives the database the empty schema of a version, in place of whatever was loaded.
func (l *Loader) Start(ctx context.Context, version int) error {
	if err := l.clear(ctx); err != nil {
		return err
	}
	return l.migrate(version)
}

// Upgrade applies the migrations that are newer than what was loaded.
func (l *Loader) Upgrade(ctx context.Context) error {
	err := l.migrate(SchemaVersion())
	if err == nil {
		_, err = l.db.identify(ctx)
	}
	return err
}

func (l *Loader) migrate(version int) error {
	defer l.db.pool.Reset() // its sessions have prepared statements on the old tables
	return applyMigrations(l.conn.Config(), version)
}

// LoadTable adds rows to a table, and moves its sequences past them.
func (l *Loader) LoadTable(ctx context.Context, table Table, tuples Tuples) error {
	if err := copyTuples(ctx, l.conn, table.sqlName(), table, `FORMAT binary`, tuples); err != nil {
		return err
	}
	var moves []string
	err := l.conn.QueryRow(ctx, `SELECT array(
		SELECT format('SELECT setval(%L, max(%I)) FROM %s', sequence, name, $1::text)
		FROM unnest($2::text[]) name, pg_get_serial_sequence($1, name) sequence WHERE sequence IS NOT NULL)`, table.sqlName(), table.Columns).Scan(&moves)
	for i := 0; err == nil && i < len(moves); i++ {
		_, err = l.conn.Exec(ctx, moves[i])
	}
	return err
}

// EmptyTable removes the rows that the migrations have put in a table.
func (l *Loader) EmptyTable(ctx context.Context, table Table) error {
	var filled bool // a table may refuse even a DELETE of nothing
	err := l.conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM `+table.sqlName()+`)`).Scan(&filled)
	if filled {
		_, err = l.conn.Exec(ctx, `DELETE FROM `+table.sqlName())
	}
	return err
}

// LoadDate fills a date's partition, and gives its row groups. Several can run at once.
func (l *Loader) LoadDate(ctx context.Context, table Table, date day.Date, tuples Tuples) (groups []RowGroup, err error) {
	err = l.db.with(ctx, func(conn *pgx.Conn) error {
		if _, err := conn.Exec(ctx, `SELECT crumbs.ensure_partition($1)`, date.UTC()); err != nil {
			return err
		}
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error {
			// A server without replicas writes no log for a table that is new in the transaction.
			if _, err := tx.Exec(ctx, `TRUNCATE `+partition(date)); err != nil {
				return err
			}
			if err := copyTuples(ctx, conn, partition(date), table, `FORMAT binary, FREEZE`, tuples); err != nil {
				return err
			}
			groups, err = (&View{q: tx}).RowGroups(ctx, []DayTable{PartitionOf(date)})
			return err
		})
	})
	return groups, err
}

// Finish ends the load, together with what work records.
func (l *Loader) Finish(ctx context.Context, work func(*Tx) error) error {
	if err := l.migrateQueue(ctx); err != nil {
		return err
	}
	err := l.db.WithoutImports(ctx, func(t *Tx) error {
		// River's jobs are not in a backup. A backfill makes new ones when it is resumed.
		_, err := t.tx.Exec(ctx, `
			UPDATE crumbs.backfill_batches SET job = NULL WHERE job IS NOT NULL;
			UPDATE crumbs.backfills SET paused = true;
			DROP TABLE crumbs.unfinished_restore`)
		if err != nil {
			return err
		}
		return work(t)
	})
	if err != nil {
		return err
	}
	return l.db.storeReference(ctx)
}

// migrateQueue gives the backfills that were loaded the tables for their jobs. Load has the lock for it.
func (l *Loader) migrateQueue(ctx context.Context) error {
	var needed bool
	if err := l.conn.QueryRow(ctx, `SELECT EXISTS (SELECT FROM crumbs.backfills)`).Scan(&needed); err != nil || !needed {
		return err
	}
	migrator, err := l.db.queueMigrator()
	if err == nil {
		_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	}
	return err
}

// ForgetPlaces drops every inbox, backup and other folder, which belong to another database.
func (t *Tx) ForgetPlaces(ctx context.Context) error {
	_, err := t.tx.Exec(ctx, `DELETE FROM crumbs.inboxes; DELETE FROM crumbs.backups; DELETE FROM crumbs.temp_folders; DELETE FROM crumbs.report_folders`)
	return err
}
