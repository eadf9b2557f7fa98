package keys_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

func TestTheFirstReportMakesTheKeyAndEveryFormatNamesIt(t *testing.T) {
	h := newHost(t)
	h.Expect(0, "key", "show").Says(t, "no key yet")
	version := strings.Fields(h.Expect(0, "--version").Stdout)[2]
	var fingerprint string
	for i, name := range []string{"a.txt", "a.html", "a.json", "a.csv"} {
		result := h.sign(name)
		fingerprint = result.KeyFingerprint
		if content := h.read(filepath.Join(h.Dir, name)); result.NewKey != (i == 0) || !strings.Contains(content, fingerprint) || !strings.Contains(content, version) {
			t.Errorf("%s: got %+v, and want that key and version %s in\n%s", name, result, version, content)
		}
	}
	h.wantKeys(fingerprint)
	h.Expect(0, "report").Says(t, "not signed")
	h.Expect(0, "verify")
}

func TestRecordingAKeyIsNoEvidenceOfRetention(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(0, "migrate")
	c.Expect(4, "report", "--out", "a.html").Says(t, "no evidence")
}

func TestFirstReportsAtOnceRecordOneKey(t *testing.T) {
	h := newHost(t)
	var all sync.WaitGroup
	for n := range 4 {
		all.Go(func() {
			if result := h.Run("report", "--out", fmt.Sprint(n, ".txt")); result.Code != 0 {
				t.Error(result.Output())
			}
		})
	}
	all.Wait()
	h.wantKeys(h.sign("last.txt").KeyFingerprint)
}

func TestAFurtherHostSignsOnlyOnceItIsAdded(t *testing.T) {
	h := newHost(t)
	first := h.sign("first.html").KeyFingerprint
	h.Expect(1, "report", "--out", "a.html", "--signing-key", "typo.pem").Says(t, "check --signing-key")

	other := h.another()
	other.Expect(1, "run", "--inbox", "inbox").Says(t, "key add --yes")
	other.Expect(0, "key", "add").Says(t, "Would make")
	other.refuses("key add --yes")
	other.Expect(0, "key", "add", "--yes")
	other.Expect(0, "key", "add", "--yes").Says(t, "Nothing was changed")
	second := other.sign("second.html").KeyFingerprint
	h.wantKeys(first, second)

	h.Expect(0, "key", "retire", second, "--yes")
	other.refuses("was retired")
	h.Expect(0, "key", "add", other.publicPath(), "--yes")
	other.sign("second.html")

	// With two keys allowed, a host that has neither cannot know which is lost.
	third := h.another()
	third.Expect(0, "key", "rotate", "--yes")
	h.wantKeys(first, second, third.sign("third.html").KeyFingerprint)
	h.Expect(2, "key", "retire", "abc", "--yes")
	h.Expect(1, "key", "retire", strings.Repeat("0", 32), "--yes")
}

func TestAForeignKeyNeitherSignsNorReplacesThePublicKey(t *testing.T) {
	h := newHost(t)
	h.sign("a.html")
	foreign := host{clitest.External(t)}
	foreign.Expect(0, "migrate")
	foreign.Expect(0, "key", "add", "--yes")
	h.must(os.Rename(foreign.keyPath(), h.keyPath()))
	h.refuses("not one that this database allows")
	h.Expect(0, "key", "show").Says(t, "cannot sign")
}

func TestRotationKeepsEarlierReportsCheckable(t *testing.T) {
	h := newHost(t)
	old := h.sign("old.html").KeyFingerprint
	before := h.files()
	h.Expect(0, "key", "rotate").Says(t, "Would retire the key "+old)
	if h.files() != before {
		t.Error("a preview changed the key")
	}
	stale := h.another()
	h.must(os.WriteFile(stale.keyPath(), []byte(h.read(h.keyPath())), 0o600))

	h.must(os.Chmod(h.keyPath(), 0o644))
	h.refuses("open to other users")
	h.Expect(0, "key", "rotate", "--yes")
	h.wantKeys(old+" retired", h.sign("new.html").KeyFingerprint)
	stale.refuses("was retired")

	kept := filepath.Join(h.DataDir, "signing-key."+strings.ReplaceAll(old, " ", "")+".pub.pem")
	h.Expect(0, "verify", "--report", "old.html", "--key", kept)
	h.Expect(0, "verify", "--against", "old.html")
	h.Expect(1, "key", "rotate", "--yes", "--signing-key", "old.html")
	h.checkFromLedger("old.html", old)
}

func TestALostDiskHasAWayOut(t *testing.T) {
	h := newHost(t)
	lost := h.sign("old.html").KeyFingerprint
	h = h.another()
	h.refuses("key rotate --yes")
	h.Expect(0, "key", "rotate", "--yes")
	h.wantKeys(lost+" retired", h.sign("new.html").KeyFingerprint)
	h.checkFromLedger("old.html", lost)
}

func TestAReleasedKeyThatIsMissingIsNotReplaced(t *testing.T) {
	t.Parallel()
	h := host{clitest.External(t)}
	h.Released().Expect(0, "run", "--inbox", "inbox")
	lost := clitest.JSON[signed](h.Released(), 0, "report", "--out", "old.html").KeyFingerprint
	h.another().refuses("check --signing-key")

	h.must(os.Remove(h.keyPath()))
	h.refuses("is missing", "key rotate --yes")
	h.Expect(1, "key", "add", "--yes")
	h.Expect(0, "key", "rotate", "--yes")
	h.checkFromLedger("old.html", lost)
	h.wantKeys(lost+" retired", h.sign("old.html").KeyFingerprint)
}

func TestAReadOnlyDatabaseStillGetsSignedReports(t *testing.T) {
	h := newHost(t)
	standby := host{new(*h.Crumbs)}
	standby.URL += "&default_transaction_read_only=on"
	standby.refuses("read-only")
	standby.Expect(1, "key", "add", "--yes").Says(t, "read-only")

	foreign := host{clitest.External(t)}
	foreign.Expect(0, "migrate")
	foreign.Expect(0, "key", "add", "--yes", "--signing-key", h.keyPath())
	fingerprint := standby.sign("a.html").KeyFingerprint
	standby.wantKeys()

	h.sign("a.html")
	standby.sign("a.html")
	standby.wantKeys(fingerprint)
	standby.another().refuses("key add")
}

func TestAKeyInAReadOnlyFolderThatOnlyItsGroupCanRead(t *testing.T) {
	h := newHost(t)
	fingerprint := h.sign("a.html").KeyFingerprint
	h.must(os.Remove(h.publicPath()))
	h.must(os.Chmod(h.keyPath(), 0o440))
	h.must(os.Chmod(h.DataDir, 0o550))
	t.Cleanup(func() { h.must(os.Chmod(h.DataDir, 0o700)) })
	out := pgtest.DataDir(t)

	run := func(args ...string) (string, error) {
		command := h.Command(args...)
		command.Dir = out
		if os.Geteuid() == 0 {
			asGroupMember(h, command, out)
		}
		output, err := command.CombinedOutput()
		return string(output), err
	}
	if output, err := run("report", "--out", "b.html"); err != nil {
		t.Fatal(output)
	}
	public := filepath.Join(out, "signing-key."+strings.ReplaceAll(fingerprint, " ", "")+".pub.pem")
	h.Expect(0, "verify", "--report", filepath.Join(out, "b.html"), "--key", public)

	if output, err := run("key", "rotate", "--yes"); err == nil || !strings.Contains(output, "make a key elsewhere") {
		t.Errorf("rotate: %v: %s", err, output)
	}
	h.wantKeys(fingerprint)
}

// asGroupMember runs the command as the user of the test server, in root's group,
// since no file mode stops root.
func asGroupMember(h host, command *exec.Cmd, dir string) {
	server := filepath.Join(pgtest.ServerDir(h.T), "private-db")
	info, err := os.Stat(server)
	h.must(err)
	user := info.Sys().(*syscall.Stat_t).Uid
	h.must(os.Chmod(filepath.Dir(server), 0o711))
	h.must(os.Chown(dir, int(user), 0))
	binary := filepath.Join(dir, "crumbs")
	h.must(exec.Command("install", command.Path, binary).Run())
	command.Path, command.SysProcAttr = binary, &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: user}}
}

func TestAReportReplacesOnlyAnEarlierReport(t *testing.T) {
	h := newHost(t)
	h.Expect(1, "report", "--format", "text", "--out", h.keyPath()).Says(t, "not a report")
	h.Expect(1, "report", "--format", "text", "--out", h.publicPath()).Says(t, "not a report")
	for _, format := range []string{"text", "html", "json", "csv", "text"} {
		h.sign("audit", "--format", format)
	}
	h.sign(h.Write("from-mktemp.txt", nil))

	h.must(os.Symlink("audit", filepath.Join(h.Dir, "link.txt")))
	h.Expect(1, "report", "--out", "link.txt").Says(t, "link")
	for out, name := range map[string]string{"roster.csv": "roster.csv", "days.json": "days.json", "q4.html": "q4.html.sig"} {
		h.Write(name, []byte("the user's own"))
		h.Expect(1, "report", "--out", out).Says(t, name, "left as it is")
		if got := h.read(filepath.Join(h.Dir, name)); got != "the user's own" {
			t.Errorf("%s now holds %.40q", name, got)
		}
	}
}
