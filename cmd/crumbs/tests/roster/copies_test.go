package roster_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

func TestWhatStricterRulesRemoveIsOverdueInABackupOutOfReach(t *testing.T) {
	t.Parallel()
	for name, stricter := range map[string][]string{
		"hours":               {"--hours", daytime},
		"a group's retention": {"--group", "DE", "--retention-days", "5"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := migrated(clitest.ExternalWithClock(t))
			load(c, "E-1,,DE,UTC\nE-2,,,UTC\n")
			c.Import(0, c.WriteJSON("a.jsonl", document("E-1", 9, at(9, 2*hour, 50.1), at(9, 9*hour, 50.2)), document("E-2", 9, at(9, 9*hour, 50.2))))
			place := filepath.Join(c.Dir, "backup")
			move := func(from, to string) {
				if err := os.Rename(from, to); err != nil {
					t.Fatal(err)
				}
			}
			c.Expect(0, "backup", place)
			move(place, place+"-away")
			setPolicy(c, stricter...)
			c.Expect(0, "purge")
			c.Expect(0, "report")

			c.Clock.SetOffset(26 * time.Hour)
			c.Run("purge")
			type status struct{ Overdue map[string]int }
			want(t, "overdue", clitest.JSON[status](c, 4, "status").Overdue, "map[backups:1]")
			move(place+"-away", place)
			c.Expect(0, "purge")
			want(t, "overdue after a purge", clitest.JSON[status](c, 0, "status").Overdue, "map[]")
			c.Expect(4, "report").Says(t, "Other copies were kept too long")
		})
	}
}

func TestLooserRulesDoNotBringRetractedPointsBackFromASource(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	load(c, "E-1,,,UTC\nE-2,,,UTC\n")
	setPolicy(c, "--hours", daytime)
	early, work, late := at(3, 2*hour, 50.1), at(3, 9*hour, 50.2), at(3, 20*hour, 50.3)
	c.WriteGPX("source/E-1/van.gpx", early, work, late)
	c.WriteJSON("source/phone.jsonl", document("E-2", 3, early, work, late))
	c.Expect(0, "run", "--source", "source")
	for _, employee := range []string{"E-1", "E-2"} {
		c.Expect(0, "retract", employee, "--from", clitest.Ago(3).String(), "--to", clitest.Ago(3).String(), "--yes")
	}
	setPolicy(c, "--hours", "any")
	c.Expect(0, "run", "--source", "source").Says(t, "retracted earlier")
	wantPoints(c, map[string][]day.Point{"E-2": {early, late}})
	c.Expect(0, "verify")

	c.Import(0, "source", "--employee-from-folder")
	wantPoints(c, map[string][]day.Point{"E-1": {early, work, late}, "E-2": {early, work, late}})
}

func TestRosterShowPrintsHomesAndEmails(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	load(c, "E-1,,,,,,52.5249,13.4051,ann@example.com\n")
	c.Expect(0, "roster", "show").Says(t, "52.5249,13.4051", "ann@example.com")
}

func TestAnErasureIsUnfinishedOnceTheRosterShowsAnIDThatItMissed(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	c.Import(0, c.WriteJSON("a.jsonl", clitest.Day("T-1", 9, 3), clitest.Day("E-1", 2, 3)))
	receipt := clitest.JSON[struct{ Receipt string }](c, 0, "erase", "E-1", "--yes").Receipt
	load(c, "E-1,T-1\n")
	c.Run("verify", "--receipt", receipt).Says(t, "UNFINISHED", "erase the employee again")
	c.Expect(0, "report").Says(t, "Not every erasure is finished")
	c.Expect(0, "erase", "E-1", "--yes")
	c.Expect(0, "verify", "--receipt", receipt).Says(t, "is complete")
}
