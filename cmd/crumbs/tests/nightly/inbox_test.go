package nightly_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

type listedInbox struct {
	ID           string
	Seen         bool
	ErasuresOpen int
	Files        []struct {
		Path, State   string
		Reasons       []string
		MayHoldAnyone bool
	}
}

func (s site) inboxes() []listedInbox {
	s.T.Helper()
	return clitest.JSON[struct{ Inboxes []listedInbox }](s.Crumbs, 0, "inbox", "list").Inboxes
}

// siteWithClock is a readySite whose database's clock a test can move.
func siteWithClock(t *testing.T) site {
	s := newSite(t, clitest.ExternalWithClock)
	s.run(0)
	return s
}

func TestAnErasureReadsWaitingFiles(t *testing.T) {
	s := readySite(t)
	s.WriteGPX("inbox/E-1/a.gpx", drive(2)...)
	s.run(0)
	s.WriteGPX("inbox/E-1/b.gpx", drive(3)...)
	s.WriteJSON("inbox/export.json", clitest.Day("E-1", 4, 3))
	s.WriteJSON("inbox/E-1.jsonl", clitest.Day("E-2", 4, 3))
	s.WriteJSON("inbox/fleet.json", clitest.Day("E-1", 5, 3), clitest.Day("E-2", 5, 3))

	s.Expect(0, "erase", "E-1").Says(t, "would destroy 3 inbox files")
	s.Expect(1, "erase", "E-1", "--yes").Says(t, "Destroyed 3 inbox files", "crumbs run")
	s.wantFiles("E-1.jsonl", "fleet.json")
	want(t, "erasures open", s.inboxes()[0].ErasuresOpen, 1)

	s.run(0)
	s.wantFiles("done/E-1.jsonl")
	want(t, "the colleague's days", len(s.IDs()), 2)
	want(t, "erasures open after a run", s.inboxes()[0].ErasuresOpen, 0)
}

func TestAnErasureKeepsWaitingGPXThatTheRunsZonePutsUnderAHold(t *testing.T) {
	s := readySite(t)
	s.WriteGPX("inbox/E-1/known.gpx", drive(2)...)
	s.run(0)
	// Noon in UTC is the same date in Chicago, where the points lie, and the next in Kiritimati.
	s.WriteGPX("inbox/E-1/held.gpx", drive(10)...)
	s.WriteGPX("inbox/E-1/older.gpx", drive(15)...)
	s.Expect(0, "hold", "add", "E-1", "--case", "C", "--from", clitest.Ago(9).String(), "--to", clitest.Ago(9).String())
	s.Expect(0, "erase", "E-1", "--yes").Says(t, "The erasure is held")
	s.wantFiles("E-1/held.gpx")
	s.Run("run", "--timezone", "Pacific/Kiritimati", "--employee-pattern", "E-1")
	s.wantFiles("done/E-1/held.gpx")
}

func TestUnreadableFilesKeepAnErasureOpenUntilTheyAreDiscarded(t *testing.T) {
	s := readySite(t)
	s.Write("inbox/phone.cblite2/db.sqlite3", []byte("SQLite format 3\x00 and no more"))
	s.WriteGPX("inbox/uploads/E-1/monday.gpx", drive(3)...)
	s.Write("inbox/notes.txt", []byte("not an export"))
	s.run(3)
	receipt := clitest.JSON[struct{ Receipt string }](s.Crumbs, 1, "erase", "E-1", "--yes").Receipt
	s.Expect(0, "hold", "add", "E-2", "--case", "2027-5")

	listed := s.inboxes()[0]
	if listed.ErasuresOpen != 1 || len(listed.Files) != 2 {
		t.Fatalf("%+v", listed)
	}
	s.Expect(0, "inbox", "list").Says(t, "not a known employee id", "may hold anyone", "under a hold")
	s.Expect(1, "inbox", "discard", "inbox", "--yes").Says(t, "crumbs inbox list")
	s.Expect(1, "inbox", "discard", "inbox/done", "--yes")
	for i, file := range listed.Files {
		s.Expect(0, "inbox", "discard", file.Path).Says(t, "would destroy 1 inbox file", "2027-5", "Nothing was changed")
		want(t, "files after a preview", len(s.inboxes()[0].Files), 2-i)
		s.Expect(4, "verify", "--receipt", receipt)
		s.Expect(1, "inbox", "discard", file.Path, "--yes").Says(t, "--include-held")
		want(t, "files after a refusal", len(s.inboxes()[0].Files), 2-i)
		s.Expect(0, "inbox", "discard", file.Path, "--yes", "--include-held").Says(t, "Destroyed 1 inbox file")
	}
	s.wantFiles("done/notes.txt")
	want(t, "entries", len(s.entries("inbox-discard")), 2)
	s.must(os.Rename(s.path("inbox"), s.path("unmounted")))
	s.Expect(0, "verify", "--receipt", receipt).Says(t, "complete")
}

func TestAnUnseenInboxIsJudgedByItsLastSweep(t *testing.T) {
	s := readySite(t)
	s.WriteJSON("inbox/a.json", clitest.Day("E-1", 10, 3))
	s.run(0)
	unmount := func() { s.must(os.Rename(s.path("inbox"), s.path("unmounted"))) }
	unmount()
	want(t, "status", s.status(0), status{Compliant: true, InboxesUnseen: 1})
	s.Expect(1, "erase", "E-2", "--yes")
	want(t, "erasures open", s.inboxes()[0].ErasuresOpen, 1)

	s.must(os.Rename(s.path("unmounted"), s.path("inbox")))
	s.Expect(1, "inbox", "forget", "inbox", "--yes").Says(t, "still there")
	s.Expect(0, "purge")
	unmount()
	want(t, "erasures open after its host's purge", s.inboxes()[0].ErasuresOpen, 0)

	// Another host has an inbox of its own at the same path.
	s.run(0)
	s.Expect(0, "inbox", "forget", "inbox").Says(t, "left 1 file", "Nothing was changed")
	s.must(os.RemoveAll(s.path("inbox")))
	s.Expect(1, "inbox", "forget", "inbox", "--yes").Says(t, "give the id")
	s.Expect(0, "inbox", "forget", s.inboxes()[0].ID, "--yes")
	want(t, "inboxes", len(s.inboxes()), 1)
	want(t, "entries", len(s.entries("inbox-forgotten")), 1)
}

func TestALateFileStaysOnRecord(t *testing.T) {
	for name, hide := range map[string]func(s site, file string){
		"discard":         func(s site, file string) { s.Expect(0, "inbox", "discard", file, "--yes") },
		"removal by hand": func(s site, file string) { s.must(os.Remove(file)) },
		"retry": func(s site, file string) {
			s.must(os.Rename(file, s.path("inbox/again.json")))
			s.run(4)
		},
		"forget": func(s site, _ string) {
			s.must(os.RemoveAll(s.path("inbox")))
			want(s.T, "overdue unseen", s.status(4).FilesOverdue, 1)
			s.Expect(0, "inbox", "forget", "inbox", "--yes")
		},
		"hold":         func(s site, _ string) { s.Expect(0, "hold", "add", "E-1", "--case", "late") },
		"longer grace": func(s site, _ string) { s.Expect(0, "policy", "set", "--grace", "700h", "--yes") },
	} {
		t.Run(name, func(t *testing.T) {
			s := siteWithClock(t)
			s.WriteJSON("inbox/a.json", clitest.Day("E-1", 28, 3))
			s.run(0)
			s.Clock.SetOffset(5 * oneDay)
			want(t, "overdue", s.status(4).FilesOverdue, 1)
			files, _ := filepath.Glob(s.path("inbox/done/*/a.json"))
			hide(s, files[0])
			s.Expect(0, "purge")
			want(t, "overdue afterwards", s.status(0).FilesOverdue, 0)
			s.Expect(4, "report", "--json").Says(t, `"files-overdue"`)
		})
	}
}

func TestAFileFollowsAPolicyThatNoSweepSaw(t *testing.T) {
	s := readySite(t)
	s.WriteGPX("inbox/E-1/old.gpx", drive(10)...)
	s.WriteGPX("inbox/E-1/new.gpx", drive(1)...)
	s.run(0)
	s.Expect(0, "policy", "set", "--retention-days", "3", "--yes")
	s.Expect(0, "policy", "set", "--retention-days", "30", "--yes")
	s.Expect(0, "purge")
	want(t, "days", len(s.IDs()), 1)
	s.wantFiles("done/E-1/new.gpx")
	s.Expect(0, "report")
}

func TestAFileWhoseDaysHadAllExpiredFailsFirst(t *testing.T) {
	s := readySite(t)
	s.WriteGPX("inbox/E-1/old.gpx", drive(90)...)
	result := s.Expect(3, "run")
	result.Says(t, "all its days had expired", "E-1/old.gpx")
	if strings.Contains(result.Output(), "--everyone") {
		t.Errorf("a nightly run advises a hold on everyone:\n%s", result.Output())
	}
	s.wantFiles("failed/E-1/old.gpx", "failed/E-1/old.gpx.why-failed.txt")

	s.Expect(0, "hold", "add", "E-1", "--case", "kept")
	s.run(0, "--retry")
	s.wantFiles("done/E-1/old.gpx")
	want(t, "days", len(s.IDs()), 1)
}
