package nightly_test

import (
	"os"
	"testing"

	"crumbs/cmd/crumbs/clitest"
)

func TestAHoldThatAnUnseenInboxDoesNotKnowOfCertifiesNothingAndFailsNothing(t *testing.T) {
	s := newSite(t, clitest.ExternalWithClock)
	s.run(0)
	s.WriteJSON("inbox/a.json", clitest.Day("E-1", 27, 3))
	s.run(0)
	s.must(os.Rename(s.path("inbox"), s.path("away")))
	s.Expect(0, "hold", "add", "E-1", "--case", "C")
	s.Clock.SetOffset(6 * oneDay)
	s.Expect(0, "purge")
	want(t, "files overdue", s.status(4).FilesOverdue, 0)
	s.Expect(4, "report", "--json").Says(t, "no-evidence", "maybe-overdue")

	s.must(os.Rename(s.path("away"), s.path("inbox")))
	s.Clock.SetOffset(8 * oneDay)
	s.Expect(0, "purge")
	s.status(0)
	s.Expect(0, "report", "--from", clitest.Ago(-8).String())
	s.wantFiles("done/a.json")
}
