package nightly_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

func TestMain(m *testing.M) { os.Exit(clitest.Main(m)) }

// site is an installation whose settings name an inbox.
type site struct{ *clitest.Crumbs }

func newSite(t *testing.T, install func(*testing.T) *clitest.Crumbs) site {
	t.Parallel()
	s := site{install(t)}
	s.Env = []string{"CRUMBS_INBOX=inbox", "CRUMBS_EMPLOYEE_PATTERN=E-.+", "CRUMBS_SETTLE=0s", "CRUMBS_TIMEZONE=UTC"}
	return s
}

// readySite has had the run that makes its inbox.
func readySite(t *testing.T) site {
	s := newSite(t, clitest.External)
	s.run(0)
	return s
}

type files struct{ Destroyed, KeptByHold, InboxesUnseen int }

type moves struct{ Done, Failed, Waiting int }

type ran struct {
	Purge struct {
		Expired int
		Files   files
	}
	Import clitest.Imported
	Inbox  moves
	Report *struct{ Report, PublicKey string }
}

type status struct {
	Compliant, PurgingStopped                            bool
	DaysOverdue, FilesOverdue, FilesFailed, FilesWaiting int
	InboxesUnseen                                        int
}

func (s site) run(code int, args ...string) ran {
	s.T.Helper()
	return clitest.JSON[ran](s.Crumbs, code, append([]string{"run"}, args...)...)
}

func (s site) status(code int) status {
	s.T.Helper()
	return clitest.JSON[status](s.Crumbs, code, "status")
}

func (s site) path(name string) string { return filepath.Join(s.Dir, name) }

func (s site) must(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// entries gives, for each ledger entry of a kind, whether its job failed.
func (s site) entries(kind string) []string {
	return s.SQL(`SELECT coalesce(body->>'failed', 'false') FROM crumbs.ledger WHERE kind = '` + kind + `' ORDER BY seq`)
}

var batch = regexp.MustCompile(`\d{8}T\d{6}Z-\w+/`)

// wantFiles compares the inbox's files and empty folders, without their batches.
func (s site) wantFiles(want ...string) {
	s.T.Helper()
	var got []string
	s.must(fs.WalkDir(os.DirFS(s.path("inbox")), ".", func(name string, e fs.DirEntry, err error) error {
		inner, _ := os.ReadDir(s.path("inbox/" + name))
		if err == nil && !strings.HasPrefix(name, ".crumbs") && name != "done" && name != "failed" && (!e.IsDir() || len(inner) == 0) {
			got = append(got, batch.ReplaceAllString(name, ""))
		}
		return err
	}))
	if slices.Sort(got); !slices.Equal(got, want) {
		s.T.Fatalf("the inbox holds %q, want %q", got, want)
	}
}

func want[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func drive(age int) []day.Point {
	noon := clitest.Ago(age).UTC().Add(12 * time.Hour).Unix()
	return []day.Point{{Time: noon, Lat: 41, Lon: -87}, {Time: noon + 60, Lat: 41.01, Lon: -87}}
}

// storeExpired leaves a day and its file expired, with no hold on them any more.
func (s site) storeExpired() {
	s.T.Helper()
	s.Expect(0, "hold", "add", "E-old", "--case", "setup")
	s.WriteJSON("inbox/old.json", clitest.Day("E-old", 40, 3))
	s.run(0)
	s.Expect(0, "hold", "release", "--case", "setup")
}

func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}
