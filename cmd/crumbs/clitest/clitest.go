// Package clitest runs the real crumbs binary against a real PostgreSQL.
package clitest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"crumbs/pg/pgtest"
	"crumbs/pg/private"
)

// Crumbs is one installation: a database, a data folder and a working folder.
type Crumbs struct {
	T       *testing.T
	URL     string // empty for the private database
	DataDir string
	Dir     string
	TempDir string
	Env     []string // more variables for each command
	// Clock moves the server's time. Only PrivateWithClock and ExternalWithClock set it.
	Clock *pgtest.Clock

	program string // empty for today's binary
}

// Private gives an installation that runs its own server.
func Private(t *testing.T) *Crumbs {
	return &Crumbs{T: t, DataDir: pgtest.DataDir(t), Dir: t.TempDir(), TempDir: t.TempDir()}
}

// External gives one on a shared server, as a role that is no superuser. It is
// much quicker to set up.
func External(t *testing.T) *Crumbs {
	c := Private(t)
	c.URL = pgtest.URL(t)
	return c
}

// PrivateWithClock is Private with a server whose time the test can move.
func PrivateWithClock(t *testing.T) *Crumbs {
	clock := pgtest.NewClock(t)
	c := Private(t)
	c.Clock = clock
	return c
}

// ExternalWithClock is External on a server of the test's own, whose time it can move.
func ExternalWithClock(t *testing.T) *Crumbs {
	c := PrivateWithClock(t)
	c.URL = c.Clock.URL()
	return c
}

// binDir is the folder of the PostgreSQL programs to use, or empty for the installed ones.
func (c *Crumbs) binDir() string {
	if c.Clock != nil {
		return c.Clock.BinDir
	}
	return os.Getenv("CRUMBS_PG_BIN")
}

// Command prepares a process.
func (c *Crumbs) Command(args ...string) *exec.Cmd {
	command := exec.Command(cmp.Or(c.program, binary), args...)
	command.Dir = c.Dir
	env := slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "CRUMBS_") })
	for name, value := range map[string]string{
		"CRUMBS_DATABASE_URL": c.URL,
		"CRUMBS_DATA_DIR":     c.DataDir,
		"CRUMBS_PG_BIN":       c.binDir(),
		"TMPDIR":              c.TempDir,
		"GORACE":              watchForRaces(c.T),
	} {
		if value != "" {
			env = append(env, name+"="+value)
		}
	}
	if c.Clock != nil {
		// Moving the server's time stands for time passing, unless Env says otherwise.
		env = append(env, "CRUMBS_TRUST_CLOCK=true")
	}
	command.Env = slices.Concat(env, c.Env)
	return command
}

// Result is how a process ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Output is everything that the process printed.
func (r Result) Output() string { return r.Stdout + r.Stderr }

// Run runs crumbs to its end. It may be called from any goroutine.
func (c *Crumbs) Run(args ...string) Result {
	var stdout, stderr bytes.Buffer
	command := c.Command(args...)
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		return Result{Stderr: err.Error(), Code: -1}
	}
	return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// Expect runs crumbs, and ends the test unless it exits with the code.
func (c *Crumbs) Expect(code int, args ...string) Result {
	c.T.Helper()
	result := c.Run(args...)
	if result.Code != code {
		c.T.Fatalf("crumbs %s: exit code %d, want %d\n%s", strings.Join(args, " "), result.Code, code, result.Output())
	}
	return result
}

// JSON is Expect with --json, decoded.
func JSON[T any](c *Crumbs, code int, args ...string) (value T) {
	c.T.Helper()
	result := c.Expect(code, append(slices.Clone(args), "--json")...)
	if err := json.Unmarshal([]byte(result.Stdout), &value); err != nil {
		c.T.Fatalf("crumbs %s: %v\n%s", strings.Join(args, " "), err, result.Output())
	}
	return value
}

// Says fails the test unless the output holds each text.
func (r Result) Says(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(r.Output(), text) {
			t.Errorf("the output lacks %q:\n%s", text, r.Output())
		}
	}
}

// Connect opens a session as the database's owner. It keeps a private server
// running until disconnect is called or the test ends.
func (c *Crumbs) Connect() (conn *pgx.Conn, disconnect func()) {
	c.T.Helper()
	var (
		ctx    = context.Background()
		target = c.URL
		server *private.Server
		err    error
	)
	if target == "" {
		if server, err = private.StartFrom(ctx, c.binDir(), c.DataDir, false); err != nil {
			c.T.Fatal(err)
		}
		target = server.ConnString()
	}
	if conn, err = pgx.Connect(ctx, target); err != nil {
		c.T.Fatal(err)
	}
	disconnect = func() {
		conn.Close(ctx)
		if server != nil {
			server.Close()
			server = nil
		}
	}
	c.T.Cleanup(disconnect)
	return conn, disconnect
}

// SQL runs a statement as the owner, and gives the first column of its rows as text.
func (c *Crumbs) SQL(statement string) []string {
	c.T.Helper()
	conn, disconnect := c.Connect()
	defer disconnect()
	results, err := conn.PgConn().Exec(context.Background(), statement).ReadAll()
	if err != nil {
		c.T.Fatalf("%s: %v", statement, err)
	}
	var column []string
	for _, row := range results[len(results)-1].Rows {
		column = append(column, string(row[0]))
	}
	return column
}

// IDs lists the stored days, expired ones too.
func (c *Crumbs) IDs() []string {
	c.T.Helper()
	return c.SQL(`SELECT id FROM crumbs.tracking ORDER BY id`)
}

// Table gives a line for each row that is the same in any database that holds the same day.
func (c *Crumbs) Table() []string {
	c.T.Helper()
	return c.SQL(`SELECT concat_ws(' ', id, extract(epoch FROM expires_at), md5(doc::text), md5(merge_state)) FROM crumbs.tracking ORDER BY id`)
}
