package nightly_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestANight(t *testing.T) {
	s := readySite(t)
	s.WritePhone("inbox/E-1.cblite2", clitest.Day("E-1", 1, 5), clitest.Day("E-1", 2, 5))
	s.WritePhone("inbox/with-expired.cblite2", clitest.Day("E-4", 1, 5), clitest.Day("E-4", 35, 5))
	s.WriteGPX("inbox/E-2/monday.gpx", drive(3)...)
	s.WriteGPX("inbox/nobody.gpx", drive(3)...)
	s.WriteGPX("inbox/E-3/.monday.gpx.Xa81kd", drive(3)...)
	s.Write("inbox/notes.txt", []byte("not an export"))

	night := s.run(3)
	want(t, "moves", night.Inbox, moves{Done: 4, Failed: 1, Waiting: 1})
	want(t, "files destroyed", night.Purge.Files.Destroyed, 1)
	want(t, "days", len(s.IDs()), 4)
	s.wantFiles("E-3/.monday.gpx.Xa81kd", "done/E-1.cblite2/db.sqlite3", "done/E-2/monday.gpx", "done/notes.txt",
		"failed/nobody.gpx", "failed/nobody.gpx.why-failed.txt")
	notes, _ := filepath.Glob(s.path("inbox/failed/*/*.txt"))
	if note, _ := os.ReadFile(notes[0]); !strings.HasPrefix(string(note), "nobody.gpx\n  Cause: GPX names no employee") {
		t.Errorf("the note says:\n%s", note)
	}
	s.Expect(0, "verify", "--report", night.Report.Report, "--key", night.Report.PublicKey)
	want(t, "status", s.status(0), status{Compliant: true, FilesFailed: 1, FilesWaiting: 1})

	s.WriteGPX("inbox/E-2/monday.gpx", drive(10)...)
	s.Expect(0, "run").Says(t, "1 file to done/, 0 to failed/, 1 waiting", "Verdict:     compliant")
	same, _ := filepath.Glob(s.path("inbox/done/*/E-2/monday.gpx"))
	want(t, "uploads of one name", len(same), 2)
	s.Expect(0, "verify")
}

func TestFailedFilesCanBeRetried(t *testing.T) {
	s := readySite(t)
	s.WriteGPX("inbox/E-2/a.gpx", drive(3)...)
	s.run(3, "--roster", s.Write("roster.csv", []byte("employee_id,timezone\nE-1,UTC\n")), "--employee-pattern", "E-1")
	want(t, "moves without --retry", s.run(0).Inbox, moves{})
	want(t, "moves", s.run(0, "--retry").Inbox, moves{Done: 1})
	s.wantFiles("done/E-2/a.gpx")
	want(t, "days", len(s.IDs()), 1)
}

func TestABatchThatIsMovedBackWholeKeepsItsOwners(t *testing.T) {
	s := readySite(t)
	s.WriteGPX("inbox/E-2/a.gpx", drive(3)...)
	s.run(3, "--roster", s.Write("roster.csv", []byte("employee_id,timezone\nE-1,UTC\n")), "--employee-pattern", "E-1")
	batches, _ := filepath.Glob(s.path("inbox/failed/*"))
	s.must(os.Rename(batches[0], s.path("inbox/"+filepath.Base(batches[0]))))
	s.run(0)
	s.wantFiles("done/E-2/a.gpx")
}

func TestAFolderOfEmployeesFoldersIsNoEmployee(t *testing.T) {
	s := readySite(t)
	for _, name := range []string{"uploads/E-1/a.gpx", "E-2/tracks/a.gpx", "jsmith/2026-12-01/a.gpx", "a.gpx"} {
		s.WriteGPX("inbox/"+name, drive(3)...)
	}
	s.Expect(3, "run").Says(t, "not a known employee id", "give the file a folder named after")
	s.wantFiles("done/E-2/tracks/a.gpx",
		"failed/a.gpx", "failed/a.gpx.why-failed.txt", "failed/jsmith/2026-12-01/a.gpx", "failed/jsmith/2026-12-01/a.gpx.why-failed.txt", "failed/uploads/E-1/a.gpx", "failed/uploads/E-1/a.gpx.why-failed.txt")
	night := s.run(3, "--retry", "--roster", s.Write("roster.csv", []byte("employee_id,timezone\nE-1,UTC\n")))
	want(t, "moves with a roster", night.Inbox, moves{Failed: 3})
}

func TestAnInboxCannotLieInAnotherOrLeadOutOfItself(t *testing.T) {
	s := readySite(t)
	s.Expect(1, "run", "--inbox", "inbox/east/new").Says(t, "inside another")
	s.must(os.Rename(s.path("inbox/done"), s.path("elsewhere")))
	s.must(os.Symlink(s.path("elsewhere"), s.path("inbox/done")))
	s.Expect(1, "run").Says(t, "has taken the place of done/")
}

func TestTheDraftOfAKilledReportIsRemoved(t *testing.T) {
	s := readySite(t)
	draft := s.path(s.Write("reports/.crumbs-draft-X", nil))
	s.run(0, "--report-dir", "reports")
	if _, err := os.Stat(draft); err == nil {
		t.Error("the draft is left")
	}
}

func TestAFolderThatCrumbsDidNotMakeIsRefused(t *testing.T) {
	s := newSite(t, clitest.External)
	s.WriteJSON("inbox/archive.json", clitest.Day("E-1", 40, 3))
	for _, command := range []string{"run", "serve"} {
		s.Expect(1, command).Says(t, "crumbs did not make it")
	}
	s.wantFiles("archive.json")
	s.Expect(1, "status").Says(t, "no crumbs database")
	s.Expect(2, "run", "--inbox", "new", "--report-dir", "new/reports").Says(t, "inside the inbox")
	s.Expect(2, "run", "--inbox", "")
}

func TestAnInboxRefusesAnyDatabaseButItsOwn(t *testing.T) {
	s := readySite(t)
	s.WriteJSON("inbox/a.json", clitest.Day("E-1", 1, 3))
	other := clitest.External(t)
	other.Expect(0, "migrate")
	absent := s.path("absent")
	for _, command := range []string{"run", "serve"} {
		s.Expect(1, command, "--database-url", other.URL).Says(t, "belongs to database")
		private := *s.Crumbs
		private.URL = ""
		private.Expect(1, command, "--data-dir", absent).Says(t, "belongs to database")
	}
	if _, err := os.Stat(absent); err == nil {
		t.Error("a database was created")
	}
	s.wantFiles("a.json")
}

func TestNothingHoldsUpThePurge(t *testing.T) {
	for name, args := range map[string][]string{"a bad roster": {"--roster", "absent.csv"}, "a refused inbox": {"--inbox", "archive"}} {
		t.Run(name, func(t *testing.T) {
			s := readySite(t)
			s.storeExpired()
			s.Write("archive/kept.txt", nil)
			want(t, "days purged", s.run(1, args...).Purge.Expired, 1)
			s.wantFiles()
			want(t, "the last run failed", slices.Equal(s.entries("run"), []string{"false", "false", "true"}), true)
		})
	}
}

func TestALockedPurgeDoesNotHoldUpTheImport(t *testing.T) {
	s := readySite(t)
	s.storeExpired()
	s.WriteJSON("inbox/new.json", clitest.Day("E-1", 1, 3))
	conn, _ := s.Connect()
	_, err := conn.Exec(t.Context(), `BEGIN; SELECT count(*) FROM crumbs.tracking`)
	s.must(err)
	if night := s.run(1); night.Report == nil {
		t.Error("no report was written")
	}
	s.wantFiles("done/new.json")
}

func TestLinksAreNeitherReadNorFollowed(t *testing.T) {
	s := readySite(t)
	outside := s.path(s.WriteJSON("outside/a.json", clitest.Day("E-1", 1, 3)))
	phone := s.path(s.WritePhone("outside/p.cblite2", clitest.Day("E-1", 2, 3)))
	s.must(os.Mkdir(s.path("inbox/q.cblite2"), 0o700))
	for name, target := range map[string]string{"a.json": outside, "E-1": s.path("outside"), "p.cblite2": phone, "q.cblite2/db.sqlite3": phone + "/db.sqlite3"} {
		s.must(os.Symlink(target, s.path("inbox/"+name)))
	}
	s.must(syscall.Mkfifo(s.path("inbox/pipe.gpx"), 0o600))

	want(t, "moves", s.run(3).Inbox, moves{Failed: 5})
	want(t, "days", len(s.IDs()), 0)
	s.Expect(0, "inbox", "discard", "inbox/failed", "--yes").Says(t, "Destroyed 5 inbox files")
	want(t, "days outside", s.Import(0, "outside").Documents.Total, 2)
}

func TestRunsAtOnceTakeTurns(t *testing.T) {
	s := readySite(t)
	for i := range 40 {
		s.WriteGPX(fmt.Sprintf("inbox/E-%d/a.gpx", i), drive(2)...)
	}
	var runs sync.WaitGroup
	for range 3 {
		runs.Go(func() { want(t, "exit code", s.Run("run").Code, 0) })
	}
	runs.Wait()
	want(t, "days", len(s.IDs()), 40)
	order := s.SQL(`SELECT kind FROM crumbs.ledger WHERE kind IN ('purge', 'import', 'run') ORDER BY seq`)
	want(t, "jobs", strings.Join(order, " "), "purge run purge import run purge run purge run")
}
