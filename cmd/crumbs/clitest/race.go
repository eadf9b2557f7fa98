package clitest

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

var raceLogDir string

// makeRaceLogDir makes a folder that every user can write to, as some tests
// run crumbs as nobody.
func makeRaceLogDir(parent string) error {
	raceLogDir = filepath.Join(parent, "races")
	return errors.Join(os.Mkdir(raceLogDir, 0o700), os.Chmod(raceLogDir, 0o777|os.ModeSticky), os.Chmod(parent, 0o711))
}

// watchForRaces gives GORACE for one process, and fails the test at its end if
// the race detector logged anything. The exit code would not do: the detector
// changes only a 0, and a process that is killed has none.
func watchForRaces(t *testing.T) string {
	prefix := filepath.Join(raceLogDir, rand.Text())
	t.Cleanup(func() {
		logs, _ := filepath.Glob(prefix + ".*")
		for _, log := range logs {
			text, _ := os.ReadFile(log)
			t.Errorf("crumbs has a data race:\n%s", text)
		}
	})
	return fmt.Sprintf("log_path=%q atexit_sleep_ms=0", prefix)
}
