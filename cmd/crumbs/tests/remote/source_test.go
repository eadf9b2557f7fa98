package remote_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/minio/minio-go/v7"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/importers/bucket/buckettest"
)

type ran struct {
	Import clitest.Imported
	Report struct{ Report, Signature, PublicKey string }
}

func run(c *clitest.Crumbs, args ...string) ran {
	c.T.Helper()
	return clitest.JSON[ran](c, 0, append([]string{"run"}, args...)...)
}

// wantWarnings compares the counts of the report's findings on sources.
func wantWarnings(c *clitest.Crumbs, want counts) {
	c.T.Helper()
	got := counts{}
	for _, finding := range clitest.JSON[struct {
		Findings []struct {
			Code  string
			Count int64
		}
	}](c, 0, "report").Findings {
		if strings.HasPrefix(finding.Code, "source-") {
			got[finding.Code] = finding.Count
		}
	}
	wantCounts(c.T, "findings", got, want)
}

func holdingsOf(c *clitest.Crumbs, args ...string) counts {
	c.T.Helper()
	got := counts{}
	for _, holding := range clitest.JSON[struct {
		Sources []struct {
			Kind string
			Days int64
		}
	}](c, 0, append([]string{"erase"}, args...)...).Sources {
		got[holding.Kind] = holding.Days
	}
	return got
}

func TestReportsAndErasuresSayWhatSourcesStillHold(t *testing.T) {
	t.Parallel()
	s, g := newSite(t), newGateway(t)
	s.WritePhone("folder/a.cblite2", clitest.Day("E-1", 2, 5), clitest.Day("E-1", 90, 5))
	s.WriteGPX("objects/E-1/a.gpx", clitest.Day("E-1", 3, 30).Points...)
	s.WriteJSON("objects/b.jsonl", clitest.Day("E-2", 3, 5), clitest.Day("E-2", 40, 5))
	g.add(clitest.Day("E-2", 4, 5), clitest.Day("E-2", 50, 5), clitest.Day("E-3", 2, 5))
	s.WriteJSON("first.jsonl", clitest.Day("E-1", 5, 5))
	s.Import(0, "first.jsonl")
	args := []string{"--source", "folder", "--source", s.upload("objects"), "--source", g.URL}

	wantCounts(t, "documents", run(s.Crumbs, args...).Import.Documents.Outcomes, counts{"stored": 5, "expired": 3})
	wantWarnings(s.Crumbs, counts{"source-keeps-expired": 3})
	s.takeRequests(isDownload)
	second := s.Expect(0, append([]string{"run"}, args...)...)
	if wantWarnings(s.Crumbs, counts{"source-keeps-expired": 3}); len(s.takeRequests(isDownload)) > 0 {
		t.Error("an unchanged object was downloaded")
	}
	report := s.Expect(0, "report")
	if report.Says(t, "lifecycle", "expiry(doc.expiresAt)"); strings.Contains(report.Stdout, s.bucket) || strings.Contains(report.Stdout, keyspace) {
		t.Error("the report names a source")
	}

	wantCounts(t, "E-2", holdingsOf(s.Crumbs, "e-2"), counts{"bucket": 2, "gateway": 2})
	wantCounts(t, "E-1", holdingsOf(s.Crumbs, "E-1", "--yes"), counts{"folder": 2, "bucket": 1})
	wantWarnings(s.Crumbs, counts{"source-keeps-expired": 5})
	// The erased employee's GPX folder is no longer a known id, and must still count.
	if run(s.Crumbs, args...); slices.ContainsFunc(s.IDs(), func(id string) bool { return strings.HasSuffix(id, "E-1") }) {
		t.Errorf("stored after the erasure: %v", s.IDs())
	}
	wantWarnings(s.Crumbs, counts{"source-keeps-expired": 5})
	s.Expect(0, "hold", "add", "E-2", "--case", "C-1")
	wantWarnings(s.Crumbs, counts{"source-keeps-expired": 3})

	must(t, os.RemoveAll(filepath.Join(s.Dir, "folder/a.cblite2")))
	must(t, s.server.Admin.RemoveObject(t.Context(), s.bucket, "objects/E-1/a.gpx", minio.RemoveObjectOptions{}))
	id, _ := bodyOf(t, clitest.Day("E-3", 2, 5))
	g.put(id, "")
	run(s.Crumbs, args...)
	wantWarnings(s.Crumbs, counts{})
	wantCounts(t, "E-3", holdingsOf(s.Crumbs, "E-3"), counts{})
	s.Expect(0, "verify")
	wantNoSecret(s.Crumbs, second.Output()+s.Expect(0, "source", "list").Output(), password, buckettest.SecretKey)
}

func TestABadFileOrSourceHidesNothingAndIsNamedEveryNight(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.WriteJSON("exports/good.jsonl", clitest.Day("E-1", 2, 5))
	c.Write("exports/bad.zip", []byte("PK\x03\x04 and no more"))
	c.WriteGPX("exports/misc/a.gpx", clitest.Day("E-2", 2, 30).Points...)
	c.WriteGPX("exports/E-left-long-ago/a.gpx", clitest.Day("E-2", 60, 30).Points...)
	c.Env = []string{"CRUMBS_SOURCE=exports\n"}
	for range 2 {
		c.Expect(3, "run").Says(t, "exports/bad.zip", "exports/misc/a.gpx")
		wantWarnings(c, counts{"source-keeps-expired": 1, "source-unread": 2})
	}
	c.Expect(0, "erase", "E-7").Says(t, "exports", "unchecked")

	c.WriteJSON("exports/new.jsonl", clitest.Day("E-1", 3, 5))
	c.Expect(1, "run", "--source", "absent", "--source", "exports", "--inbox", "inbox").Says(t, "absent: no such file", "exports/bad.zip", "audit-")
	if len(c.IDs()) != 2 {
		t.Errorf("stored: %v", c.IDs())
	}
	wantWarnings(c, counts{"source-keeps-expired": 1, "source-unread": 2, "source-unseen": 1})
	c.Expect(0, "source", "forget", "absent").Says(t, "Nothing was changed")
	c.Expect(0, "source", "forget", "absent/", "--yes")
	c.Expect(1, "source", "forget", "absent", "--yes")
	wantWarnings(c, counts{"source-keeps-expired": 1, "source-unread": 2})
}

func TestAnOutageKeepsWhatWasKnownAndOldVersionsCount(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	must(t, s.server.Admin.EnableVersioning(t.Context(), s.bucket))
	s.Env = append(s.Env, "AWS_MAX_ATTEMPTS=1")
	s.Expect(1, "run", "--source", s.url("in")).Says(t, "holds no object")
	s.upload(s.WriteJSON("in/a.jsonl", clitest.Day("E-1", 40, 5), clitest.Day("E-1", 2, 5)))
	run(s.Crumbs, "--source", s.url("in"))
	s.setIntercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(http.StatusBadGateway)
		return true
	})
	s.Expect(1, "run", "--source", s.url("in")).Says(t, "HTTP 502")
	wantWarnings(s.Crumbs, counts{"source-keeps-expired": 1, "source-unseen": 1})
	s.setIntercept(nil)
	must(t, s.server.Admin.RemoveObject(t.Context(), s.bucket, "in/a.jsonl", minio.RemoveObjectOptions{}))
	run(s.Crumbs, "--source", s.url("in/"))
	wantWarnings(s.Crumbs, counts{"source-unread": 1})
}

func TestASourceDoesNotBringBackWhatWasRetracted(t *testing.T) {
	t.Parallel()
	s, g := newSite(t), newGateway(t)
	s.WriteGPX("folder/E-1/a.gpx", clitest.Day("E-1", 2, 30).Points...)
	s.WritePhone("objects/a.cblite2", clitest.Day("E-1", 3, 5))
	g.add(clitest.Day("E-1", 4, 5), clitest.Day("E-2", 4, 5))
	args := []string{"--source", "folder", "--source", s.upload("objects"), "--source", g.URL, "--employee-pattern", "E-[0-9]+"}
	run(s.Crumbs, args...)
	s.Expect(0, "retract", "E-1", "--from", clitest.Ago(9).String(), "--to", clitest.Ago(1).String(), "--reason", "wrong phone", "--yes")
	for range 2 {
		if run(s.Crumbs, args...); len(s.IDs()) != 1 {
			t.Errorf("stored: %v", s.IDs())
		}
	}
	if s.Import(0, g.URL); len(s.IDs()) != 2 {
		t.Errorf("after an import by hand: %v", s.IDs())
	}
}

func TestARunWritesNothingIntoASource(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, args := range [][]string{
		{},
		{"--source", "ftp://host/exports"},
		{"--source", "a", "--inbox", "a/inbox"},
		{"--source", "inbox/a", "--inbox", "inbox"},
		{"--source", "a", "--report-dir", "a/reports"},
		{"--source", "a", "--backup", "a/backup"},
		{"--source", s.url(""), "--report-dir", s.url("reports")},
		{"--source", "a", "--source", "./a/"},
		{"--inbox", s.url("inbox")},
	} {
		s.Expect(2, append([]string{"run"}, args...)...)
	}
}

// runAsStranger gives a command a uid that has no account and can write nowhere
// but /tmp. Its folder holds the program, and a key that its group may read.
func (s *site) runAsStranger(command *exec.Cmd, key string) {
	const stranger = 54321
	dir, err := os.MkdirTemp("", "crumbs-stranger-")
	must(s.T, err)
	s.T.Cleanup(func() { _ = os.RemoveAll(dir) })
	for from, to := range map[string]string{command.Path: "crumbs", key: "key.pem"} {
		content, err := os.ReadFile(from)
		must(s.T, err)
		to = filepath.Join(dir, to)
		syscall.ForkLock.RLock() // a program that another test's child holds open cannot be run
		err = os.WriteFile(to, content, 0o750)
		syscall.ForkLock.RUnlock()
		must(s.T, errors.Join(err, os.Chown(to, 0, stranger)))
	}
	must(s.T, os.Chmod(dir, 0o755))
	command.Env = append(command.Env, "CRUMBS_DATABASE_URL="+s.relayDatabase(dir, stranger))
	command.Dir, command.Path = dir, filepath.Join(dir, "crumbs")
	command.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: stranger, Gid: stranger}}
}

// relayDatabase gives a group a socket in dir that leads to the test's database, whose own is private.
func (s *site) relayDatabase(dir string, group int) (url string) {
	config, err := pgconn.ParseConfig(s.URL)
	must(s.T, err)
	network, address := pgconn.NetworkAddress(config.Host, config.Port)
	_, socket := pgconn.NetworkAddress(dir, config.Port)
	listener, err := net.Listen("unix", socket)
	must(s.T, err)
	s.T.Cleanup(func() { listener.Close() })
	must(s.T, errors.Join(os.Chown(socket, 0, group), os.Chmod(socket, 0o660)))
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			server, err := net.Dial(network, address)
			if err != nil {
				client.Close()
				continue
			}
			go pass(server, client)
			go pass(client, server)
		}
	}()
	return fmt.Sprintf("postgres://%s@/%s?host=%s&port=%d", config.User, config.Database, dir, config.Port)
}

func TestARunThatLostItsSettingsCreatesNoDatabase(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	c.DataDir, c.Env = "", []string{"HOME=" + t.TempDir(), "XDG_DATA_HOME="}
	c.WriteJSON("exports/a.jsonl", clitest.Day("E-1", 2, 5))
	c.Expect(1, "run", "--source", "exports").Says(t, "crumbs migrate")
}

func TestARunNeedsNoDiskOfItsOwn(t *testing.T) {
	t.Parallel()
	s, g := newSite(t), newGateway(t)
	s.upload(s.WriteJSON("in/a.jsonl", clitest.Day("E-1", 2, 5)))
	g.add(clitest.Day("E-2", 2, 5))
	s.Expect(0, "migrate")
	s.Expect(0, "key", "add", "--yes", "--signing-key", "secret/key.pem")
	s.Expect(0, "key", "show", "--signing-key", "secret/key.pem")
	mount := filepath.Join(s.Dir, "secret")
	must(t, os.Rename(filepath.Join(mount, "key.pub.pem"), filepath.Join(s.Dir, "key.pub.pem")))
	must(t, os.Chmod(mount, 0o550))
	t.Cleanup(func() { _ = os.Chmod(mount, 0o700) })

	command := s.Command("run", "--source", s.url("in"), "--source", g.URL, "--report-dir", s.url("reports"), "--signing-key", "key.pem")
	command.Dir, command.Env = mount, append(slices.Clone(s.Env), "CRUMBS_DATABASE_URL="+s.URL, "TMPDIR=absent")
	if os.Geteuid() == 0 { // root can write to any folder
		s.runAsStranger(command, filepath.Join(mount, "key.pem"))
	}
	if output, err := command.CombinedOutput(); err != nil || len(s.IDs()) != 2 {
		t.Fatalf("%v, and stored %v:\n%s", err, s.IDs(), output)
	}
	var names []string
	for object := range s.server.Admin.ListObjectsIter(t.Context(), s.bucket, minio.ListObjectsOptions{Prefix: "reports/"}) {
		must(t, s.server.Admin.FGetObject(t.Context(), s.bucket, object.Key, filepath.Join(s.Dir, object.Key), minio.GetObjectOptions{}))
		names = append(names, object.Key)
	}
	s.Expect(0, "verify", "--report", names[0], "--key", "key.pub.pem")
	s.Expect(0, "verify", "--report", names[0], "--key", names[len(names)-1])
}

func TestServeReadsASourceThatNoRunHasCovered(t *testing.T) {
	t.Parallel()
	c, g := clitest.External(t), newGateway(t)
	g.add(clitest.Day("E-1", 2, 5))
	run(c, "--inbox", "inbox")
	serve := c.Command("serve", "--source", g.URL, "--run-schedule", "@every 1000h")
	var log strings.Builder
	serve.Stderr = &log
	must(t, serve.Start())
	for end := time.Now().Add(2 * time.Minute); len(c.SQL(`SELECT 1 FROM crumbs.sources WHERE ran_at > 'epoch'`)) == 0 && time.Now().Before(end); {
		time.Sleep(100 * time.Millisecond)
	}
	must(t, serve.Process.Signal(syscall.SIGTERM))
	if err := serve.Wait(); err != nil || len(c.IDs()) != 1 || g.takeAsked() != "0 1" {
		t.Errorf("%v, and stored %v:\n%s", err, c.IDs(), &log)
	}
	wantNoSecret(c, log.String(), password)
}
