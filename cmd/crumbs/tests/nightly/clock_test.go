package nightly_test

import (
	"slices"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

const oneDay, oneYear = 24 * time.Hour, 365 * 24 * time.Hour

// wary is a site whose clock can be moved, and which does not trust it.
func wary(t *testing.T, install func(*testing.T) *clitest.Crumbs) site {
	s := newSite(t, install)
	s.Env = append(s.Env, "CRUMBS_TRUST_CLOCK=false")
	return s
}

func (s site) ledgerLength() string { return s.SQL(`SELECT count(*) FROM crumbs.ledger`)[0] }

func TestAWrongClockStopsEveryCommandThatWrites(t *testing.T) {
	s := wary(t, clitest.ExternalWithClock)
	s.Clock.SetOffset(oneYear)
	s.Expect(1, "migrate").Says(t, "the clock is in doubt")
	s.Expect(1, "status").Says(t, "no crumbs database")

	s.Clock.SetOffset(0)
	s.run(0)
	s.WriteJSON("inbox/a.json", clitest.Day("E-1", 2, 3))
	s.run(0)
	s.Expect(0, "hold", "add", "E-9", "--case", "C")
	upload := s.WriteJSON("inbox/b.json", clitest.Day("E-2", 2, 3))
	before := s.ledgerLength()
	for _, offset := range []time.Duration{oneYear, -oneYear, 2 * time.Hour} {
		s.Clock.SetOffset(offset)
		for _, args := range [][]string{
			{"purge"}, {"run"}, {"import", upload}, {"backfill", upload}, {"worker"}, {"erase", "E-1", "--yes"},
			{"policy", "set", "--retention-days", "1", "--yes"}, {"hold", "release", "--case", "C"}, {"report", "--out", "audit.html"},
		} {
			s.Expect(1, args...).Says(t, "the clock is in doubt", "--trust-clock")
		}
	}
	serving := s.serve()
	serving.await(1, "job cannot start", "purge")
	serving.await(1, "job cannot start", "run")
	serving.stop()
	want(t, "entries", s.ledgerLength(), before)
	s.wantFiles("b.json", "done/a.json")

	for _, args := range [][]string{
		{"get", "E-1"}, {"status"}, {"report"}, {"verify"}, {"policy", "show"}, {"hold", "list"}, {"purge", "--dry-run"}, {"erase", "E-1"},
		{"hold", "add", "E-1", "--case", "D"}, {"incident", "close", "--ref", "R", "--yes"},
	} {
		s.Expect(0, args...)
	}
	s.Expect(0, "purge", "--trust-clock")
	want(t, "trusted", len(s.entries("clock-trusted")), 1)
	s.Expect(0, "report").Says(t, "A doubtful clock was trusted")
}

func TestAGapStopsOnlyAPrivateDatabaseThatWasPurgedDaily(t *testing.T) {
	for name, c := range map[string]struct {
		purgedAgo []int
		code      int
	}{"daily": {[]int{46, 45, 44, 43, 42, 41}, 1}, "by hand": {[]int{60, 43, 42, 41, 41, 41}, 0}} {
		t.Run(name, func(t *testing.T) {
			s := wary(t, clitest.PrivateWithClock)
			s.Clock.SetOffset(-61 * oneDay)
			s.Expect(0, "migrate", "--trust-clock")
			s.Connect() // keeps the server up
			for _, ago := range c.purgedAgo {
				s.Clock.SetOffset(-time.Duration(ago) * oneDay)
				s.Expect(0, "purge", "--trust-clock")
			}
			s.Clock.SetOffset(0)
			s.Expect(0, "get", "E-1") // its entry does not close the gap
			s.Expect(c.code, "purge")
			s.Expect(0, "purge", "--trust-clock")
			s.Expect(0, "purge")
		})
	}
}

func TestClosingTheIncidentRecoversFromTimesInTheFuture(t *testing.T) {
	s := wary(t, clitest.ExternalWithClock)
	s.run(0)
	s.Import(0, s.WriteJSON("erased.json", clitest.Day("E-2", 2, 3)))
	s.Expect(0, "hold", "add", "E-9", "--case", "C")
	file := s.WriteJSON("a.json", clitest.Day("E-1", 2, 3))

	s.Clock.SetOffset(oneYear)
	for _, args := range [][]string{
		{"erase", "E-2", "--yes"}, {"erase", "E-2", "--yes"}, {"hold", "release", "--case", "C"}, {"policy", "set", "--retention-days", "29", "--yes"},
		{"import", file}, {"run"},
	} {
		s.Run(append(args, "--trust-clock")...)
	}
	want(t, "days", len(s.IDs()), 0)
	// While the two clocks disagree, nothing says which times are wrong.
	s.Clock.SetOffset(-oneYear)
	s.Expect(0, "incident", "close", "--ref", "R").Says(t, "leave those times")

	s.Clock.SetOffset(0)
	s.Expect(1, "purge").Says(t, "the ledger has an entry of", "incident close")
	s.Expect(4, "status").Says(t, "clock")
	s.Expect(4, "report").Says(t, "The database's clock was wrong")
	s.Run("incident", "list").Says(t, "dated after the database's clock")
	serving := s.serve()
	serving.await(1, "job cannot start", "run")
	s.Expect(0, "incident", "close", "--ref", "R", "--yes")
	serving.await(1, "job started", "run")
	serving.await(1, "job scheduled", "run")
	serving.stop()
	s.Expect(0, "verify")
	s.Expect(0, "status")

	// Two days on, the erased employee's new day is accepted, and the old one is not.
	s.Env = append(s.Env, "CRUMBS_TRUST_CLOCK=true")
	for _, later := range []time.Duration{oneDay, 2 * oneDay} {
		s.Clock.SetOffset(later)
		s.Expect(0, "purge")
	}
	fresh := clitest.Day("E-2", -1, 3)
	s.Import(0, file, "erased.json", s.WriteJSON("fresh.json", fresh))
	if got := s.IDs(); len(got) != 2 || !slices.Contains(got, fresh.ID.String()) {
		t.Errorf("stored: %q", got)
	}
	tomorrow := day.DateOf(time.Now(), time.UTC) + 1
	s.Expect(0, "report", "--from", tomorrow.String())

}

func TestCommandsThatNoClockStopsLeaveNoTimeThatStopsAPurge(t *testing.T) {
	s := wary(t, clitest.ExternalWithClock)
	s.run(0)
	s.Import(0, s.WriteJSON("a.json", clitest.Day("E-1", 2, 3)))
	s.Clock.SetOffset(oneYear)
	for _, args := range [][]string{
		{"get", "E-1"}, {"export", "E-1", "--out", "a.zip"}, {"roster", "show"}, {"psql", "-Xc", "SELECT"}, {"hold", "add", "E-9", "--case", "C"},
	} {
		s.Expect(0, args...)
	}
	s.Expect(4, "report").Says(t, "NOT COMPLIANT")

	s.Clock.SetOffset(0)
	s.Expect(0, "status")
	s.Expect(0, "verify")
	s.Expect(0, "purge")
	s.Expect(0, "verify")
	report := clitest.JSON[struct {
		Period struct {
			Reads struct{ Count, PsqlSessions int }
		}
	}](s.Crumbs, 0, "report")
	want(t, "reads and sessions in the period", report.Period.Reads, struct{ Count, PsqlSessions int }{2, 1})
}
