package private_test

import (
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strconv"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"crumbs/pg/pgtest"
	"crumbs/pg/private"
)

const marker = "marker-of-a-destroyed-day"

func wantMarker(t *testing.T, dir string, want bool) {
	t.Helper()
	if found := pgtest.FilesContaining(t, dir, []byte(marker)); (found != nil) != want {
		t.Fatalf("files with the marker: %v; want some: %v", found, want)
	}
}

func flushWAL(t *testing.T, conn *pgx.Conn) {
	t.Helper()
	execute(t, conn, "SELECT pg_switch_wal()")
	execute(t, conn, "CHECKPOINT")
}

// interruptedRewrite leaves a backend half-way through copying marked rows to
// a new file, which only its uncommitted transaction knows.
func interruptedRewrite(t *testing.T, dir string) (backend int) {
	t.Helper()
	server := start(t, dir)
	conn := connect(t, server)
	execute(t, conn, `
		CREATE TABLE visits (n int PRIMARY KEY, long text);
		INSERT INTO visits SELECT 1, string_agg(md5(n::text), '') FROM generate_series(1, 5000) n;
		CREATE TABLE days (doc text)`)
	execute(t, conn, "VACUUM FULL pg_class") // its file number is then kept outside the catalog
	execute(t, conn, "BEGIN; TRUNCATE days; INSERT INTO days SELECT '"+marker+"' FROM generate_series(1, 2000)")
	flushWAL(t, connect(t, server))
	wantMarker(t, inCluster(dir, "data/base"), true)
	return int(conn.PgConn().PID())
}

func wantOnlyOrphansGone(t *testing.T, dir string) {
	t.Helper()
	conn := connect(t, start(t, dir))
	wantMarker(t, dir, false)
	execute(t, conn, "SET enable_seqscan = off")
	if !query[bool](t, conn, "SELECT length(long) = 160000 AND NOT EXISTS (TABLE days) FROM visits WHERE n = 1") {
		t.Error("live rows have changed")
	}
}

func TestOrphansOfAKilledServerAreRemoved(t *testing.T) {
	t.Parallel()
	dir := pgtest.DataDir(t)
	interruptedRewrite(t, dir)
	pgtest.KillServer(t, dir)
	wantMarker(t, dir, true)
	wantOnlyOrphansGone(t, dir)
}

func TestOrphansOfAKilledBackendAreRemoved(t *testing.T) {
	t.Parallel()
	dir := pgtest.DataDir(t)
	backend := interruptedRewrite(t, dir)
	pid := postmasterPID(t, dir)
	must(t, syscall.Kill(backend, syscall.SIGKILL))
	eventually(t, "the server has given up", func() bool { return !running(pid) })
	wantMarker(t, dir, true)
	wantOnlyOrphansGone(t, dir)
}

func TestOrphansAreRemovedWhenTheCleanUpWasKilled(t *testing.T) {
	t.Parallel()
	dir := pgtest.DataDir(t)
	ordinary := asOrdinaryUser(t, dir) // so that the server's account may kill the command
	interruptedRewrite(t, dir)
	pgtest.KillServer(t, dir)

	// Recovery leaves a cluster that looks clean; the command dies just then.
	postgres := value(private.Program("postgres"))(t)
	bin := scripts(t, map[string]string{
		"postgres":       `"` + postgres + `" "$@"; [ "$1" != --single ] || kill -9 $PPID`,
		"pg_controldata": `exec "` + value(private.Program("pg_controldata"))(t) + `" "$@"`,
	})
	c := spawn(t, dir, ordinary, func(cmd *exec.Cmd) { cmd.Env = []string{"CRUMBS_PG_BIN=" + bin} })
	c.input.Close()
	wantError(t, c.Wait(), "killed")
	wantStopped(t, dir)
	wantMarker(t, dir, true)
	wantOnlyOrphansGone(t, dir)
}

func TestDroppedRowsLeaveTheWAL(t *testing.T) {
	t.Parallel()
	dir := pgtest.DataDir(t)
	fillAndDrop := func(conn *pgx.Conn) {
		execute(t, conn, "CREATE TABLE days (doc text)")
		execute(t, conn, "INSERT INTO days SELECT repeat('"+marker+"', 60) FROM generate_series(1, 8000)")
		execute(t, conn, "DROP TABLE days")
		wantMarker(t, inCluster(dir, "data/pg_wal"), true)
	}
	conn := connect(t, start(t, dir))
	fillAndDrop(conn)
	flushWAL(t, conn)
	wantMarker(t, dir, false)

	fillAndDrop(conn)
	pgtest.KillServer(t, dir) // before the purge could flush the WAL
	start(t, dir)
	wantMarker(t, dir, false)
}

func TestNoRowOrStatementIsLogged(t *testing.T) {
	t.Parallel()
	dir := pgtest.DataDir(t)
	server := start(t, dir)
	conn := connect(t, server)
	execute(t, conn, "ALTER SYSTEM SET log_min_messages = 'warning'")
	execute(t, conn, "ALTER SYSTEM SET log_statement = 'all'")
	must(t, server.Close())

	conn = connect(t, start(t, dir))
	for _, sql := range []string{
		"SELECT '" + marker + "'::jsonb",
		// A fatal error, whose context quotes the inner statement.
		"DO $$ BEGIN PERFORM '" + marker + "', pg_terminate_backend(pg_backend_pid()), pg_sleep(60); END $$",
	} {
		if _, err := conn.Exec(t.Context(), sql); err == nil {
			t.Fatalf("%s succeeded", sql)
		}
	}
	if pgtest.FilesContaining(t, dir, []byte("FATAL:  terminating connection")) == nil {
		t.Error("the fatal error is in no log")
	}
	wantMarker(t, dir, false)
}

func TestDurableAndWithoutCoreDumps(t *testing.T) {
	t.Parallel()
	dir := pgtest.DataDir(t)
	conn := connect(t, start(t, dir))
	for _, setting := range []string{"fsync", "synchronous_commit", "full_page_writes"} {
		if got := query[string](t, conn, "SHOW "+setting); got != "on" {
			t.Errorf("%s is %s", setting, got)
		}
	}
	if runtime.GOOS == "linux" {
		limits := value(os.ReadFile("/proc/" + strconv.Itoa(int(conn.PgConn().PID())) + "/limits"))(t)
		if !regexp.MustCompile(`core file size +0 +0 `).Match(limits) {
			t.Errorf("a backend may dump core:\n%s", limits)
		}
	}
}
