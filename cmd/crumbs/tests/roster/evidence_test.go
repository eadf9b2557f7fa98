package roster_test

import (
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

func TestStricterRulesTrimNothingWhileAHoldIsLost(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	points := []day.Point{at(2, 3*hour, 50), at(2, 12*hour, 50.1)}
	c.Import(0, c.WriteJSON("days.jsonl", document("E-1", 2, points...)))
	c.Expect(0, "hold", "add", "E-1", "--case", "C")
	c.SQL(`DELETE FROM crumbs.holds`)

	c.Expect(1, "policy", "set", "--hours", daytime, "--yes").Says(t, "a hold was edited or removed")
	withHome := c.Write("roster.csv", []byte(header+"E-1,,,UTC,"+clitest.Ago(1).String()+",,,,\n"))
	c.Expect(1, "roster", "load", withHome, "--yes").Says(t, "a hold was edited or removed")
	wantPoints(c, map[string][]day.Point{"E-1": points})
}

func TestTheLogOfAnEmployeeHasTheirFormerIDs(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	c.Import(0, c.WriteJSON("days.jsonl", clitest.Day("OLD-1", 2, 3), clitest.Day("E-2", 2, 3)))
	c.Expect(0, "get", "OLD-1", "--reason", "read under the former id")
	c.Expect(0, "get", "E-2", "--reason", "read of a colleague")
	load(c, "NEW-1,OLD-1,,,,,,,\nE-2,,,,,,,,\n")

	log := c.Expect(0, "log", "--employee", "NEW-1")
	if log.Says(t, "read under the former id", "OLD-1"); strings.Contains(log.Output(), "colleague") {
		t.Errorf("the log has someone else's entry:\n%s", log.Output())
	}
}

func TestAnEditedStatusOfARosterEntryIsFound(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	load(c, "E-1,,,,,,50,8.6,\n")
	c.SQL(`UPDATE crumbs.roster SET status = 'unlisted' WHERE status = 'listed'`)
	c.Expect(4, "verify").Says(t, "the roster was changed by hand")
}

func TestTheReasonOfAHoldKeepsNoneOfThePersonsIDs(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	load(c, "NEW-1,OLD-1,,,,,,,\n")
	c.Expect(0, "hold", "add", "NEW-1", "--case", "C", "--reason", "NEW-1 was OLD-1")
	want(t, "reasons", c.SQL(`SELECT DISTINCT reason FROM crumbs.log WHERE reason <> ''`), "[[employee] was [employee]]")
}

func TestAnErasedLeaversEntryIsNotOverdueUnderAHoldOnEveryone(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.ExternalWithClock(t))
	c.Import(0, c.WriteJSON("days.jsonl", clitest.Day("E-1", 5, 3)))
	load(c, "E-1,,,,,"+clitest.Ago(2).String()+",,,\n")
	c.Expect(0, "hold", "add", "--everyone", "--case", "C")
	c.Expect(0, "erase", "E-1", "--yes")
	c.Clock.SetOffset(48 * time.Hour)

	c.Expect(0, "purge", "--trust-clock")
	want(t, "the roster", rosterIDs(c), "[E-1 erased]")
	want(t, "on record as overdue", c.SQL(`SELECT body FROM crumbs.ledger WHERE kind = 'overdue-found'`), "[]")
}
