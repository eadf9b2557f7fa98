package nightly_test

import (
	"os"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/pg/pgtest"
)

func TestErasureLeavesNoTraceInTheInbox(t *testing.T) {
	const id = "E-erased-7731"
	s := readySite(t)
	s.WriteGPX("inbox/"+id+"/a.gpx", drive(2)...)
	s.WriteJSON("inbox/fleet.json", clitest.Day("E-1", 1, 3), clitest.Day(id, 3, 3))
	s.WriteJSON("inbox/other.json", clitest.Day("E-1", 2, 3))
	s.WriteJSON("inbox/held.json", clitest.Day(id, 9, 3))
	s.run(0)
	s.WritePhone("inbox/"+id+".cblite2", clitest.Day(id, 4, 3))
	s.Expect(0, "hold", "add", "E-1", "--case", "kept", "--from", clitest.Ago(1).String())

	type erased struct{ Files files }
	want(t, "preview", clitest.JSON[erased](s.Crumbs, 0, "erase", id).Files, files{Destroyed: 3, KeptByHold: 1})
	s.Expect(0, "erase", "e-ERASED-7731", "--yes").Says(t, "Destroyed 3 inbox files", "The erasure is held", "inbox files that a hold keeps", "Receipt")
	s.wantFiles("done/fleet.json", "done/other.json")
	s.Expect(0, "hold", "release", "--case", "kept").Says(t, "The next purge will destroy 1 inbox file")
	s.Expect(0, "purge").Says(t, "Destroyed 1 inbox file")

	s.WriteJSON("inbox/again.json", clitest.Day(id, 3, 3))
	s.run(0)
	s.wantFiles("done/other.json")
	want(t, "files with the id", len(pgtest.FilesContaining(t, s.path("inbox"), []byte(id))), 0)
	want(t, "records with an id", len(pgtest.FilesContaining(t, s.path("inbox/.crumbs"), []byte("E-1"))), 0)
}

func TestAPurgeFollowsAShorterPolicyIntoTheInbox(t *testing.T) {
	s := readySite(t)
	s.WriteGPX("inbox/E-1/old.gpx", drive(10)...)
	s.WriteGPX("inbox/E-1/new.gpx", drive(2)...)
	s.run(0)
	s.Expect(0, "policy", "set", "--retention-days", "7", "--yes")
	s.Expect(0, "purge", "--dry-run").Says(t, "will destroy 1 inbox file")
	s.wantFiles("done/E-1/new.gpx", "done/E-1/old.gpx")
	s.Expect(0, "purge")
	s.wantFiles("done/E-1/new.gpx")
	want(t, "sweeps in the ledger", len(s.entries("inbox-sweep")), 1)
	s.Expect(0, "report")
}

func TestOverdueDaysAndFilesAreNotCompliant(t *testing.T) {
	s := readySite(t)
	s.storeExpired()
	want(t, "within the grace period", s.status(0), status{Compliant: true})
	s.Expect(0, "policy", "set", "--grace", "1s", "--yes")
	time.Sleep(2100 * time.Millisecond)
	want(t, "after it", s.status(4), status{PurgingStopped: true, DaysOverdue: 1, FilesOverdue: 1})
	s.Expect(4, "report", "--json").Says(t, "files-overdue-now")

	s.Write("inbox/broken.gpx", []byte("<gpx"))
	want(t, "moves", s.run(4).Inbox, moves{Failed: 1})
	s.Expect(4, "report", "--json").Says(t, `"files-overdue"`)

	time.Sleep(1100 * time.Millisecond)
	want(t, "with nothing to purge", s.status(4), status{PurgingStopped: true, FilesFailed: 1})
}

func TestAnInboxThatCannotBeSeenIsCounted(t *testing.T) {
	s := readySite(t)
	s.must(os.Rename(s.path("inbox"), s.path("moved")))
	s.Write("inbox/someone-elses.txt", nil)
	want(t, "unseen", s.status(0).InboxesUnseen, 1)
	s.Expect(0, "report", "--json").Says(t, "inbox-unseen")
	s.Expect(1, "erase", "someone-elses", "--yes").Says(t, "UNFINISHED", "this host cannot see: 1")
	s.wantFiles("someone-elses.txt")

	s.run(0, "--inbox", "moved")
	want(t, "unseen after a run at the new place", s.status(0).InboxesUnseen, 0)
}
