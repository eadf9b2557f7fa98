package clitest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"crumbs/pg/pgtest"
)

// binary is today's crumbs.
var binary string

// Main runs the tests on the program that CRUMBS_TEST_BINARY names, or else
// builds one. It is for TestMain.
func Main(m *testing.M) int {
	dir, err := os.MkdirTemp("", "crumbs-clitest-")
	if err == nil {
		defer os.RemoveAll(dir)
		err = prepare(dir)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "clitest:", err)
		return 1
	}
	return pgtest.Main(m)
}

func prepare(dir string) error {
	if err := makeRaceLogDir(dir); err != nil {
		return err
	}
	if binary = os.Getenv("CRUMBS_TEST_BINARY"); binary != "" {
		return nil
	}
	binary = filepath.Join(dir, "crumbs")
	info, _ := debug.ReadBuildInfo()
	race := slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
	_, err := output("go", "build", fmt.Sprint("-race=", race), "-ldflags=-s -w", "-o", binary, "crumbs/cmd/crumbs")
	return err
}

var releasedBinary = sync.OnceValues(func() (string, error) {
	goMod, err := output("go", "env", "GOMOD")
	if err != nil {
		return "", err
	}
	return output(filepath.Join(filepath.Dir(goMod), "scripts", "released"))
})

// Released gives the same installation, run by the released program. It skips
// the test in a copy of the source that lacks git's history.
func (c *Crumbs) Released() *Crumbs {
	c.T.Helper()
	const noHistory = 3
	program, err := releasedBinary()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == noHistory {
		c.T.Skip(err)
	} else if err != nil {
		c.T.Fatal(err)
	}
	released := *c
	released.program = program
	return &released
}

func output(program string, args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.Command(program, args...)
	command.Stderr = &stderr
	stdout, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", command, err, &stderr)
	}
	return strings.TrimSpace(string(stdout)), nil
}
