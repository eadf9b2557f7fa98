package private

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// runner runs PostgreSQL's programs on a cluster while no others are running.
type runner struct {
	*cluster
	binDir  string
	folder  *os.File // descriptor 3 of every program
	running *os.File // descriptor 4: runningLock
	log     *os.File
}

func (c *cluster) newRunner(ctx context.Context, binDir string, running *os.File) (*runner, error) {
	major, err := c.majorVersion()
	if err != nil {
		return nil, err
	}
	postgres, err := findProgram(ctx, binDir, "postgres", major, c.account)
	if err != nil {
		return nil, err
	}
	// A link on PATH need not have initdb beside it.
	if postgres, err = filepath.EvalSymlinks(postgres); err != nil {
		return nil, err
	}
	r := &runner{cluster: c, binDir: filepath.Dir(postgres), running: running}
	if r.folder, err = c.root.Open("."); err != nil {
		return nil, err
	}
	if r.log, err = c.createFile(logFile, os.O_TRUNC|os.O_APPEND); err != nil {
		r.folder.Close()
		return nil, err
	}
	return r, nil
}

// majorVersion returns the version that made the cluster, or 0 before it is made.
func (c *cluster) majorVersion() (int, error) {
	if !c.has(pgData) {
		return 0, nil
	}
	text, err := c.root.ReadFile(versionFile)
	if err != nil {
		return 0, fmt.Errorf("its folder is damaged: %w", err)
	}
	major, err := strconv.Atoi(strings.TrimSpace(string(text)))
	if err != nil || major < minMajor {
		return 0, fmt.Errorf("its folder is damaged: %s names no version that crumbs uses", versionFile)
	}
	return major, nil
}

func (r *runner) close() {
	r.folder.Close()
	r.log.Close()
}

var programEnvironment = []string{"PATH=/usr/bin:/bin", "LC_ALL=C", "TZ=UTC"}

// A core dump would hold rows. Linux ignores the size limit when dumps go to a
// collector, so the filter leaves all memory out as well.
const withoutCoreDumps = `ulimit -c 0; { echo 0 >/proc/self/coredump_filter; } 2>/dev/null; exec "$@"`

// command prepares a program in a session of its own, where the terminal's
// signals do not reach it, and with none of the caller's environment.
func (r *runner) command(ctx context.Context, program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", withoutCoreDumps, "sh", filepath.Join(r.binDir, program))
	cmd.Args = append(cmd.Args, args...)
	cmd.Env = programEnvironment
	cmd.Dir = "/"
	cmd.Stderr = r.log
	cmd.ExtraFiles = []*os.File{r.folder, r.running}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: r.account}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd
}

// failure adds the end of the log to err. The log settings keep stored data out of it.
func (r *runner) failure(program string, err error) error {
	text, _ := r.root.ReadFile(logFile)
	lines := strings.Split(strings.TrimSpace(string(text)), "\n")
	tail := strings.Join(lines[max(0, len(lines)-5):], "; ")
	tail = strings.ReplaceAll(tail, r.pathForServer(), r.path)
	if err == nil {
		return fmt.Errorf("%s ended early: %s", program, tail)
	}
	return fmt.Errorf("%s failed (%w): %s", program, err, tail)
}
