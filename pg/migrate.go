package pg

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/golang-migrate/migrate/v4"
	"github.com/golang-migrate/migrate/v4/database"
	migratepgx "github.com/golang-migrate/migrate/v4/database/pgx/v5"
	"github.com/golang-migrate/migrate/v4/source/iofs"
	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"crumbs/migrations"
	"crumbs/model/ledger"
	"crumbs/model/retention"
)

// SchemaVersion is the number of the newest migration.
func SchemaVersion() int {
	files, _ := migrations.Files.ReadDir(".") // an embedded root always exists
	return len(files)
}

// prepare brings the schema up to date and learns the database's identity.
func (db *DB) prepare(ctx context.Context, create bool) error {
	if err := db.refuseUnfinishedRestore(ctx); err != nil {
		return err
	}
	version, err := db.identify(ctx)
	switch {
	case err != nil, version == SchemaVersion():
		return err
	case version > SchemaVersion():
		return fmt.Errorf("the database has schema version %d, and this crumbs knows only up to %d; upgrade crumbs", version, SchemaVersion())
	case version == 0 && !create:
		return fmt.Errorf("%w at that location", ErrNoDatabase)
	}
	err = db.withSessionLock(ctx, `SELECT pg_advisory_lock($1)`, migrationLock, func(conn *pgx.Conn) error {
		if err := createSchema(ctx, conn); err != nil {
			return err
		}
		if err := applyMigrations(conn.Config(), SchemaVersion()); err != nil {
			return err
		}
		return pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return createIdentity(ctx, tx) })
	})
	if err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	db.IsNew = version == 0
	if _, err = db.identify(ctx); err != nil {
		return err
	}
	return db.storeReference(ctx)
}

// storeReference is for read-only sessions, which can only check crumbs' objects against a stored one.
func (db *DB) storeReference(ctx context.Context) error {
	_, err := db.reference(ctx)
	if errors.Is(err, ErrNoReference) {
		return nil
	}
	return err
}

// identify gives the last version that was fully applied, 0 if crumbs never
// finished setting the database up.
func (db *DB) identify(ctx context.Context) (version int, err error) {
	err = db.with(ctx, func(conn *pgx.Conn) error {
		err := conn.QueryRow(ctx, `SELECT version - dirty::int, database_id FROM crumbs.schema_migrations, crumbs.settings`).
			Scan(&version, (*[16]byte)(&db.ID))
		if errors.Is(err, pgx.ErrNoRows) || hasCode(err, pgerrcode.UndefinedTable) {
			return nil
		}
		return err
	})
	return version, err
}

// createSchema looks first, because IF NOT EXISTS would still need the right to
// create schemas, which a role that was given one ready-made may lack.
func createSchema(ctx context.Context, conn *pgx.Conn) error {
	_, err := conn.Exec(ctx, `DO $$ BEGIN
		IF NOT EXISTS (SELECT FROM pg_namespace WHERE nspname = 'crumbs') THEN CREATE SCHEMA crumbs; END IF;
	END $$`)
	return err
}

func applyMigrations(config *pgx.ConnConfig, upTo int) error {
	withSettings(&config.Config, settings{"lock_timeout": "10min"})
	handle := stdlib.OpenDB(*config)
	defer handle.Close()
	driver, err := migratepgx.WithInstance(handle, &migratepgx.Config{SchemaName: "crumbs"})
	if err != nil {
		return migrationCause(err)
	}
	defer driver.Close()
	source, err := iofs.New(migrations.Files, ".")
	if err != nil {
		return err
	}
	migrator, err := migrate.NewWithInstance("iofs", source, "pgx5", driver)
	if err != nil {
		return err
	}
	if version, dirty, err := migrator.Version(); err == nil && dirty {
		previous := int(version) - 1
		if previous == 0 {
			previous = database.NilVersion
		}
		if err := migrator.Force(previous); err != nil {
			return migrationCause(err)
		}
	}
	if err := migrator.Migrate(uint(upTo)); !errors.Is(err, migrate.ErrNoChange) {
		return migrationCause(err)
	}
	return nil
}

// migrationCause digs the server's error out of one that quotes a whole migration.
func migrationCause(err error) error {
	var (
		byValue   database.Error
		byPointer *database.Error
	)
	switch {
	case errors.As(err, &byValue):
		return byValue.OrigErr
	case errors.As(err, &byPointer):
		return byPointer.OrigErr
	}
	return err
}

func createIdentity(ctx context.Context, tx pgx.Tx) error {
	var (
		id     ledger.DatabaseID
		key    retention.Key
		policy = retention.Default()
	)
	rand.Read(id[:])
	rand.Read(key[:])
	tag, err := tx.Exec(ctx, `
		INSERT INTO crumbs.settings (database_id, secret, retention_days, threshold_m, grace_seconds)
		VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING`,
		[16]byte(id), key[:], policy.RetentionDays, policy.ThresholdM, policy.GraceSeconds)
	if err != nil || tag.RowsAffected() == 0 {
		return err
	}
	_, err = appendEvent(ctx, tx, ledger.Event{Kind: ledger.Created, Database: &id, Policy: &policy})
	return err
}
