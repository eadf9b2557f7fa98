package pgtest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"crumbs/pg/private"
)

// TwoMajorVersions gives the folders of the installed PostgreSQL and of the one that
// scripts/second-postgres adds, the older first. Without the second it skips the test.
func TwoMajorVersions(t testing.TB) (older, newer string) {
	t.Helper()
	second := os.Getenv("CRUMBS_TEST_SECOND_PG_BIN")
	if second == "" {
		t.Skip("needs a second major version of PostgreSQL, which `make test` installs if micromamba is there")
	}
	installed, err := private.Program("postgres")
	check(t, err)
	version := func(dir string) string {
		line, err := exec.Command(filepath.Join(dir, "postgres"), "--version").Output()
		check(t, err)
		return string(line)
	}
	if older, newer = filepath.Dir(installed), second; version(older) > version(newer) {
		return newer, older
	}
	return older, newer
}
