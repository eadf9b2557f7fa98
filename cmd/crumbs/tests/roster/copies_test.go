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
		"hours":                        {"--hours", daytime},
		"hours that move only a stamp": {"--hours", "Mon-Sun 01:00-18:00"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := migrated(clitest.ExternalWithClock(t))
			load(c, "E-1,,DE,UTC\nE-2,,,UTC\n")
			onDuty := document("E-2", 9, at(9, 9*hour, 50.2))
			onDuty.Created.DT, onDuty.Updated.DT = onDuty.Points[0].Time, onDuty.Points[0].Time
			early := document("E-1", 9, at(9, 2*hour, 50.1), at(9, 9*hour, 50.2))
			early.Created.DT = at(9, 0, 0).Time
			c.Import(0, c.WriteJSON("a.jsonl", early, onDuty))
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
	c.Expect(0, "status").Says(t, "1 unfinished")
	c.Expect(0, "erase", "E-1", "--yes")
	c.Expect(0, "verify", "--receipt", receipt).Says(t, "is complete")
}

func TestAZoneInTheRosterDoesNotBringBackATrailThatWasDatedByItsPosition(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	c.Env = []string{"CRUMBS_EMPLOYEE_PATTERN=E-.+"}
	c.WriteGPX("source/E-1/misfiled.gpx", at(3, 12*hour, 50.1), at(3, 13*hour, 50.2))
	c.Expect(0, "run", "--source", "source")
	c.Expect(0, "retract", "E-1", "--from", clitest.Ago(3).String(), "--to", clitest.Ago(3).String(), "--yes")
	load(c, "E-1,,,America/Chicago\n")
	c.Run("run", "--source", "source").Says(t, "retracted")
	wantPoints(c, nil)
}

func TestNoStampShowsATimeOffDuty(t *testing.T) {
	t.Parallel()
	stamped := func(age, created, updated int, points ...day.Point) day.Document {
		doc := document("E-1", age, points...)
		doc.Created.DT, doc.Updated.DT = at(age, created, 0).Time, at(age, updated, 0).Time
		return doc
	}
	docs := []day.Document{
		stamped(2, 2*hour, 23*hour, at(2, 2*hour, 50), at(2, 9*hour, 50.1), at(2, 17*hour, 50.2), at(2, 23*hour, 50.3)),
		stamped(3, 8*hour, 22*hour, at(3, 10*hour, 50), at(3, 11*hour, 50.1)),
		stamped(4, 3*hour, 3*hour),
	}
	for _, rulesFirst := range []bool{true, false} {
		c := migrated(clitest.External(t))
		load(c, "E-1,,,UTC\n")
		if rulesFirst {
			setPolicy(c, "--hours", daytime)
		}
		c.Import(0, c.WriteJSON("a.jsonl", docs...))
		setPolicy(c, "--hours", daytime)
		got := c.SQL(`SELECT format('%s-%s', (doc #> '{audit,cr,dt}')::bigint % 86400 / 3600, (doc #> '{audit,up,dt}')::bigint % 86400 / 3600) FROM crumbs.tracking ORDER BY id`)
		want(t, "the stamps' hours", got, "[8-11 9-17]")
		c.Expect(0, "verify")
	}
}
