package faults_test

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
	"crumbs/pg/private"
)

// site is an installation. An external server is one that the test runs from the
// data folder, so that it can be copied, killed and starved like a private one.
type site struct {
	*clitest.Crumbs
	server *private.Server
}

func newSite(t *testing.T) *site {
	// Unlike t.TempDir, these can be handed to another user.
	s := &site{Crumbs: &clitest.Crumbs{T: t, DataDir: pgtest.DataDir(t), Dir: pgtest.DataDir(t), TempDir: pgtest.DataDir(t)}}
	s.Env = []string{"CRUMBS_INBOX=inbox", "CRUMBS_EMPLOYEE_PATTERN=E-.+", "CRUMBS_REPORT_DIR=reports", "CRUMBS_SIGNING_KEY=key.pem", "CRUMBS_SETTLE=0s", "CRUMBS_TIMEZONE=UTC"}
	return s
}

// onTheEve makes the site a copy of tonight's.
func (s *site) onTheEve(kind server) *site {
	n := tonight(s.T)
	s.copyInto(s.DataDir, n.dataDir)
	s.copyInto(s.Dir, n.dir)
	if kind == external {
		s.startServer()
		s.URL = s.server.ConnString()
	}
	return s
}

// startServer also brings back one that has died.
func (s *site) startServer() {
	server, err := private.Start(context.Background(), s.DataDir, false)
	s.must(err)
	s.T.Cleanup(func() { _ = server.Close() })
	s.server = server
}

func (s *site) path(name string) string { return filepath.Join(s.Dir, name) }

func (s *site) must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

func (s *site) tool(name string, args ...string) {
	s.T.Helper()
	if output, err := exec.Command(name, args...).CombinedOutput(); err != nil {
		s.T.Fatalf("%s: %v\n%s", name, err, output)
	}
}

func (s *site) copyInto(to, from string) {
	s.T.Helper()
	s.must(os.MkdirAll(to, 0o700))
	s.tool("cp", "-Rp", from+"/.", to)
}

// process is a run in progress.
type process struct {
	*exec.Cmd
	log   string // a file, so that it can be read meanwhile
	ended chan struct{}
}

func (s *site) start(command *exec.Cmd) *process {
	log, err := os.Create(filepath.Join(s.T.TempDir(), "log"))
	s.must(err)
	defer log.Close()
	p := &process{Cmd: command, log: log.Name(), ended: make(chan struct{})}
	p.Stdout, p.Stderr = log, log
	s.must(p.Start())
	go func() {
		_ = p.Wait() // the exit code says it all
		close(p.ended)
	}()
	s.T.Cleanup(func() { p.kill() })
	return p
}

func (p *process) output() string {
	text, _ := os.ReadFile(p.log)
	return string(text)
}

func (p *process) lasts(d time.Duration) bool {
	select {
	case <-p.ended:
		return false
	case <-time.After(d):
		return true
	}
}

// kill reports whether the process was still running.
func (p *process) kill() bool {
	_ = p.Process.Kill() // it may have ended
	<-p.ended
	return !p.ProcessState.Exited()
}

// failed waits for a run with a bad file, and reports whether a step failed.
func (s *site) failed(p *process) bool {
	s.T.Helper()
	code := s.exitCode(p)
	if code != 1 && code != 3 {
		s.T.Fatalf("the disturbed run's exit code is %d:\n%s", code, p.output())
	}
	return code == 1
}

func (s *site) exitCode(p *process) int {
	s.T.Helper()
	s.eventually("the process to end", func() bool { return !p.lasts(time.Millisecond) })
	return p.ProcessState.ExitCode()
}

// timeRun measures an undisturbed run.
func (s *site) timeRun(code int) time.Duration {
	started := time.Now()
	s.Expect(code, "run")
	return time.Since(started)
}

// reaches waits for a share of a whole run. A run that ends sooner corrects
// whole, which may have been measured while the machine was busier.
func (p *process) reaches(whole *time.Duration, share float64) bool {
	started := time.Now()
	running := p.lasts(time.Duration(float64(*whole) * share))
	if !running {
		*whole = time.Since(started)
	}
	return running
}

func (s *site) eventually(what string, happened func() bool) {
	s.T.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !happened(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.T.Fatalf("waited in vain for %s", what)
		}
	}
}
