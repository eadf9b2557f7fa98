package keys_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

// host is one machine that uses a database.
type host struct{ *clitest.Crumbs }

// newHost has a database with one day in it, and no key yet.
func newHost(t *testing.T) host {
	t.Parallel()
	h := host{clitest.External(t)}
	h.Import(0, h.WriteJSON("days.jsonl", clitest.Day("E-1", 1, 5)))
	return h
}

// another has the same database and working folder, and an empty data folder.
func (h host) another() host {
	other := *h.Crumbs
	other.DataDir = pgtest.DataDir(h.T)
	return host{&other}
}

func (h host) keyPath() string    { return filepath.Join(h.DataDir, "signing-key.pem") }
func (h host) publicPath() string { return filepath.Join(h.DataDir, "signing-key.pub.pem") }

type signed struct {
	PublicKey, KeyFingerprint string
	NewKey                    bool
}

// sign writes a report, and checks it with the public key that crumbs names.
func (h host) sign(name string, args ...string) signed {
	h.T.Helper()
	result := clitest.JSON[signed](h.Crumbs, 0, append([]string{"report", "--out", name}, args...)...)
	h.Expect(0, "verify", "--report", name, "--key", result.PublicKey).Says(h.T, result.KeyFingerprint)
	return result
}

// refuses wants signing to fail with these words, and to leave no file behind.
func (h host) refuses(words ...string) {
	h.T.Helper()
	before := h.files()
	h.Expect(1, "report", "--out", "refused.html").Says(h.T, words...)
	if after := h.files(); after != before {
		h.T.Errorf("the files were\n%s\nand are now\n%s", before, after)
	}
}

// files gives the names and content of the keys, and of any refused report.
func (h host) files() string {
	var all strings.Builder
	for _, pattern := range []string{filepath.Join(h.DataDir, "*.pem"), filepath.Join(h.Dir, "refused*")} {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			all.WriteString(path + "\n" + h.read(path))
		}
	}
	return all.String()
}

// wantKeys compares the keys in the ledger, as "FINGERPRINT" or "FINGERPRINT retired".
func (h host) wantKeys(want ...string) {
	h.T.Helper()
	var got []string
	for _, key := range clitest.JSON[struct {
		Keys []struct{ Fingerprint, RetiredAt string }
	}](h.Crumbs, 0, "key", "show").Keys {
		if key.RetiredAt != "" {
			key.Fingerprint += " retired"
		}
		got = append(got, key.Fingerprint)
	}
	if strings.Join(got, ",") != strings.Join(want, ",") {
		h.T.Errorf("the ledger has the keys %q, want %q", got, want)
	}
}

// checkFromLedger checks a report with nothing but the database.
func (h host) checkFromLedger(report, fingerprint string) {
	h.T.Helper()
	public := h.Expect(0, strings.Fields("key show "+fingerprint)...).Stdout
	h.Expect(0, "verify", "--report", report, "--key", h.Write("ledger.pub.pem", []byte(public)))
}

func (h host) read(path string) string {
	h.T.Helper()
	content, err := os.ReadFile(path)
	h.must(err)
	return string(content)
}

func (h host) must(err error) {
	h.T.Helper()
	if err != nil {
		h.T.Fatal(err)
	}
}
