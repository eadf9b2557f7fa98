package pgtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"crumbs/pg/private"
)

// Clock moves the time of the servers that are started from its BinDir, by
// libfaketime. Go programs and the times of files keep to the host's clock.
type Clock struct {
	// BinDir stands in for the folder of PostgreSQL's programs, as in CRUMBS_PG_BIN.
	BinDir string
	// ServerDir is the data folder of the last server that URL started.
	ServerDir string

	t testing.TB
}

// The monotonic clock stays real, so a jump does not set off the server's sleeps.
const fakedPostgres = `#!/bin/sh
export LD_PRELOAD='%s' FAKETIME_TIMESTAMP_FILE='%s' FAKETIME_NO_CACHE=1 FAKETIME_DONT_FAKE_MONOTONIC=1 NO_FAKE_STAT=1
exec '%s' "$@"
`

// NewClock returns a clock that shows the host's time until it is moved.
func NewClock(t testing.TB) *Clock {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the clock is moved through LD_PRELOAD, which needs Linux")
	}
	library, err := exec.Command("faketime", "-f", "+0", "printenv", "LD_PRELOAD").Output()
	if err != nil {
		t.Fatalf("pgtest: faketime, which `scripts/need faketime` installs: %v", err)
	}
	postgres, err := private.Program("postgres")
	check(t, err)
	postgres, err = filepath.EvalSymlinks(postgres)
	check(t, err)

	// The server may run as another user, who cannot enter t.TempDir.
	dir, err := os.MkdirTemp("/tmp", "crumbs-clock-")
	check(t, err)
	t.Cleanup(func() { check(t, os.RemoveAll(dir)) })
	check(t, os.Chmod(dir, 0o755))

	c := &Clock{BinDir: dir, t: t}
	c.SetOffset(0)
	for _, name := range []string{"initdb", "pg_controldata", "pg_dump", "psql"} {
		check(t, os.Symlink(filepath.Join(filepath.Dir(postgres), name), filepath.Join(dir, name)))
	}
	c.replace("postgres", fmt.Sprintf(fakedPostgres, strings.TrimSpace(string(library)), filepath.Join(dir, "offset"), postgres))
	return c
}

// SetOffset puts the clock so far ahead of the host's, or behind it if negative.
// The clock keeps running, and a server that is up follows at once.
func (c *Clock) SetOffset(offset time.Duration) {
	c.t.Helper()
	c.replace("offset", fmt.Sprintf("%+d\n", offset/time.Second))
}

// Set moves the clock to a moment, to within a second.
func (c *Clock) Set(now time.Time) {
	c.t.Helper()
	c.SetOffset(time.Until(now))
}

// URL is the package's URL on a new server that follows this clock.
func (c *Clock) URL() string {
	c.t.Helper()
	c.ServerDir = DataDir(c.t)
	server, err := private.StartFrom(context.Background(), c.BinDir, c.ServerDir, true)
	check(c.t, err)
	c.t.Cleanup(func() { check(c.t, server.Close()) })
	check(c.t, execute(server.ConnString(), "ALTER SYSTEM SET fsync = off", "SELECT pg_reload_conf()"))
	return createDatabase(c.t, server.ConnString(), "")
}

// replace renames a file into place, so that a server never reads half of it.
func (c *Clock) replace(name, content string) {
	c.t.Helper()
	// A child forked meanwhile would hold a script open for writing, and it could not be run.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	path := filepath.Join(c.BinDir, name)
	check(c.t, os.WriteFile(path+".new", []byte(content), 0o700))
	check(c.t, os.Chmod(path+".new", 0o755))
	check(c.t, os.Rename(path+".new", path))
}
