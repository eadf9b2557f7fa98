// Package pgtest gives tests a real PostgreSQL: databases on a throw-away server
// that stands in for an external one, and data folders for private ones.
package pgtest

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"

	"crumbs/pg/private"
)

// shared is the one server of a test binary.
var shared struct {
	managed bool // Main will remove it
	once    sync.Once
	dir     string
	server  *private.Server
	locale  string // options of CREATE DATABASE
	err     error
	names   atomic.Int64
}

// Main runs the tests, and then removes the server if any of them used it:
//
//	func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }
func Main(m *testing.M) int {
	shared.managed = true
	code := m.Run()
	var err error
	if shared.server != nil {
		err = shared.server.Close()
	}
	if err := errors.Join(err, os.RemoveAll(shared.dir)); err != nil {
		fmt.Fprintln(os.Stderr, "pgtest:", err)
		return max(code, 1)
	}
	return code
}

func startShared() (err error) {
	ctx := context.Background()
	if shared.dir, err = os.MkdirTemp("", "crumbs-pgtest-"); err != nil {
		return err
	}
	if shared.server, err = private.Start(ctx, shared.dir, true); err != nil {
		return err
	}
	conn, err := pgx.Connect(ctx, shared.server.ConnString())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	// Real servers seldom sort text by its bytes, so where it can, nor does this one.
	err = conn.QueryRow(ctx, `
		SELECT CASE WHEN current_setting('server_version_num')::int >= 150000
		             AND EXISTS (SELECT FROM pg_collation WHERE collprovider = 'i')
		       THEN 'LOCALE_PROVIDER icu ICU_LOCALE ''en-US''' ELSE '' END`).Scan(&shared.locale)
	if err != nil {
		return err
	}
	return execute(shared.server.ConnString(), "ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()")
}

// superuserURL starts the server on first use.
func superuserURL(t testing.TB) string {
	t.Helper()
	if !shared.managed {
		t.Fatal("pgtest: TestMain must call pgtest.Main")
	}
	shared.once.Do(func() { shared.err = startShared() })
	check(t, shared.err)
	return shared.server.ConnString()
}

// URL creates an empty database that lasts as long as the test, and returns the
// connection URL of its owner, who is no superuser.
func URL(t testing.TB) string {
	t.Helper()
	return createDatabase(t, superuserURL(t), shared.locale)
}

func createDatabase(t testing.TB, admin, options string) string {
	t.Helper()
	name := fmt.Sprintf("test_%d", shared.names.Add(1))
	check(t, execute(admin,
		"CREATE ROLE "+name+" LOGIN",
		"CREATE DATABASE "+name+" OWNER "+name+" TEMPLATE template0 "+options))
	t.Cleanup(func() { check(t, execute(admin, "DROP DATABASE IF EXISTS "+name+" WITH (FORCE)")) })

	u := parse(t, admin)
	u.User, u.Path = url.User(name), "/"+name
	return u.String()
}

// Reader creates a login role that has been granted nothing, and returns its
// name and its URL for the same database.
func Reader(t testing.TB, databaseURL string) (role, readerURL string) {
	t.Helper()
	role = fmt.Sprintf("reader_%d", shared.names.Add(1))
	check(t, execute(Admin(t, databaseURL), "CREATE ROLE "+role+" LOGIN"))
	u := parse(t, databaseURL)
	u.User = url.User(role)
	return role, u.String()
}

// Admin returns the superuser's URL for the same database.
func Admin(t testing.TB, databaseURL string) string {
	t.Helper()
	u := parse(t, databaseURL)
	u.User = url.User(private.Superuser)
	return u.String()
}

// ServerDir returns the data folder of the server behind URL.
func ServerDir(t testing.TB) string {
	t.Helper()
	superuserURL(t)
	return shared.dir
}

func execute(connString string, statements ...string) error {
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, connString)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	for _, statement := range statements {
		if _, err := conn.Exec(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", strings.TrimSpace(statement), err)
		}
	}
	return nil
}

func parse(t testing.TB, connString string) *url.URL {
	t.Helper()
	u, err := url.Parse(connString)
	check(t, err)
	return u
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("pgtest: %v", err)
	}
}
