package pg_test

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"crumbs/pg"
	"crumbs/pg/pgtest"
	"crumbs/pipeline/table"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func exec(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	if _, err := conn.Exec(t.Context(), sql); err != nil {
		t.Fatal(err)
	}
}

func create(t *testing.T, url string) *pg.DB {
	t.Helper()
	db, err := pg.OpenOrCreate(t.Context(), pg.Location{URL: url})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

func TestOpenCreatesNothing(t *testing.T) {
	url := pgtest.URL(t)
	if _, err := pg.Open(t.Context(), pg.Location{URL: url}); !errors.Is(err, pg.ErrNoDatabase) {
		t.Fatalf("got %v", err)
	}
	var exists bool
	if err := connect(t, url).QueryRow(t.Context(), `SELECT to_regnamespace('crumbs') IS NOT NULL`).Scan(&exists); err != nil || exists {
		t.Errorf("schema exists: %t, %v", exists, err)
	}
}

func TestManyFirstCommandsMakeOneDatabase(t *testing.T) {
	url := pgtest.URL(t)
	var all errgroup.Group
	for range 4 {
		all.Go(func() error {
			db, err := pg.OpenOrCreate(t.Context(), pg.Location{URL: url})
			if err != nil {
				return err
			}
			return db.Close()
		})
	}
	if err := all.Wait(); err != nil {
		t.Fatal(err)
	}
	var whole pg.Ledger
	err := create(t, url).Snapshot(t.Context(), func(view *pg.View) (err error) {
		whole, err = view.Ledger(t.Context())
		return err
	})
	if err != nil || whole.Length != 1 {
		t.Errorf("%d ledger entries, %v", whole.Length, err)
	}
}

func TestAMigrationThatCrashedIsRunAgain(t *testing.T) {
	url := pgtest.URL(t)
	exec(t, connect(t, url), `CREATE SCHEMA crumbs;
		CREATE TABLE crumbs.schema_migrations (version bigint PRIMARY KEY, dirty boolean NOT NULL);
		INSERT INTO crumbs.schema_migrations VALUES (1, true)`)
	if _, err := create(t, url).Rules(t.Context()); err != nil {
		t.Fatal(err)
	}
}

func TestANewerSchemaIsRefused(t *testing.T) {
	url := pgtest.URL(t)
	create(t, url)
	exec(t, connect(t, url), `UPDATE crumbs.schema_migrations SET version = 999`)
	if _, err := pg.OpenOrCreate(t.Context(), pg.Location{URL: url}); err == nil || !strings.Contains(err.Error(), "upgrade crumbs") {
		t.Errorf("got %v", err)
	}
}

func TestARoleThatCannotSeeExpiredRowsCertifiesNothing(t *testing.T) {
	url := pgtest.URL(t)
	create(t, url)
	role, readerURL := pgtest.Reader(t, url)
	exec(t, connect(t, url), `SELECT crumbs.ensure_partition('2026-12-14');
		GRANT USAGE ON SCHEMA crumbs TO `+role+`; GRANT ALL ON ALL TABLES IN SCHEMA crumbs TO `+role)
	err := create(t, readerURL).Snapshot(t.Context(), func(view *pg.View) error {
		_, err := table.TakeSnapshot(t.Context(), view)
		return err
	})
	if err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("got %v", err)
	}
}

func TestConnectionErrorsHoldNoCredentials(t *testing.T) {
	config, err := pgx.ParseConfig(pgtest.URL(t))
	if err != nil {
		t.Fatal(err)
	}
	for _, url := range []string{
		"postgres://SECRET:SECRET@[bad/SECRET",
		"host=" + t.TempDir() + " user=SECRET password=SECRET",
		"host=" + config.Host + " user=SECRET password=SECRET dbname=" + config.Database,
	} {
		if _, err := pg.Open(t.Context(), pg.Location{URL: url}); err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("got %v", err)
		}
	}
}

func TestPsqlGetsThePasswordOnlyThroughItsEnvironment(t *testing.T) {
	plain := pgtest.URL(t)
	forms := map[string]string{plain + "&password=SECRET&sslmode=disable": "SECRET"}
	// PostgreSQL's clients take these unescaped, and net/url does not.
	for _, password := range []string{"SECRET", "SECRET#1", "1#SECRET", "SECRET?1", "SECRET^|", "SECRETé", "1:SECRET"} {
		forms[strings.Replace(plain, "@", ":"+password+"@", 1)] = password
	}
	for url, password := range forms {
		psql, err := create(t, url).Psql([]string{"-XAtc", "SELECT 'connected'"})
		if err != nil {
			t.Fatal(err)
		}
		if strings.Contains(psql.String(), "SECRET") || !slices.Contains(psql.Env, "PGPASSWORD="+password) {
			t.Errorf("with the password %s, the command is %s", password, psql)
		}
		if output, err := psql.CombinedOutput(); string(output) != "connected\n" {
			t.Errorf("with the password %s: %v: %s", password, err, output)
		}
	}
}
