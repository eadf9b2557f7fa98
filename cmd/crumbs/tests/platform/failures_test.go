package platform_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

type failed struct {
	Error *struct {
		Code, Message string
		ExitCode      int
	}
	Purge *struct{ Expired int }
}

func wantFailure(c *clitest.Crumbs, exitCode int, code string, args ...string) failed {
	c.T.Helper()
	result := clitest.JSON[failed](c, exitCode, args...)
	if e := result.Error; e == nil || e.Code != code || e.ExitCode != exitCode || e.Message == "" || strings.Contains(e.Message, "hunter2") {
		c.T.Errorf("crumbs %v: the error is %+v, want the code %s", args, e, code)
	}
	return result
}

func TestAFailureIsAJSONObject(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	for _, args := range [][]string{{"nonsense"}, {"purge", "--nonsense"}, {"get"}, {"hold"}, {"report", "--from", "postgres://me:hunter2@db"}} {
		wantFailure(c, 2, "usage", args...)
	}
	for _, args := range [][]string{{"status"}, {"get", "E-1"}, {"report"}, {"psql"}} {
		wantFailure(c, 1, "no-database", args...)
	}
	wantFailure(at(t, "postgres://me:hunter2@127.0.0.1:"+pgtest.FreePort(t)+"/db"), 1, "database-unavailable", "status")
	wantFailure(c, 1, "failed", "import", "missing.gpx")

	// A command that fails after it has a result gives one object with both.
	c.Expect(0, "run", "--inbox", "inbox")
	if err := os.Remove(filepath.Join(c.DataDir, "signing-key.pem")); err != nil {
		t.Fatal(err)
	}
	if result := wantFailure(c, 1, "failed", "run", "--inbox", "inbox"); result.Purge == nil {
		t.Error("the failed run does not say what its purge did")
	}

	// A result that explains its own exit code is no failure.
	if result := clitest.JSON[failed](c, 3, "import", c.Write("broken.gpx", []byte("<gpx><trk"))); result.Error != nil {
		t.Errorf("a rejected file gives the error %+v", result.Error)
	}
	if result := c.Expect(1, "import", "missing.gpx"); result.Stdout != "" {
		t.Errorf("without --json, a failure prints %q", result.Stdout)
	}
}
