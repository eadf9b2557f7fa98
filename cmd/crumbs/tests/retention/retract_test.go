package retention_test

import (
	"encoding/binary"
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
	"crumbs/pg/pgtest"
	"crumbs/pipeline/sample"
)

type retracted struct {
	Days     []struct{ Fate string }
	Files    []struct{ Path string }
	Finished bool
}

func (r retracted) fates() (fates []string) {
	for _, d := range r.Days {
		fates = append(fates, d.Fate)
	}
	return fates
}

func retract(employee string, oldest, newest int, more ...string) []string {
	return append([]string{"retract", employee, "--from", clitest.Ago(oldest).String(), "--to", clitest.Ago(newest).String()}, more...)
}

// trail is another van's, between 06:00 and 08:00 UTC.
func trail(age int) []day.Point {
	return sample.Day(7, day.ID{Date: clitest.Ago(age), Employee: "another"}, 40, time.UTC).Points
}

func wholeRows(c *clitest.Crumbs) []string {
	return c.SQL(`SELECT concat_ws(' ', id, expires_at, seal, expiry_basis, md5(doc::text), merge_state) FROM crumbs.tracking ORDER BY id`)
}

func TestARetractionLeavesNoByteAndBarsNothing(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	wrong, earlier, colleague := marked("wrong", 5, 900), marked("wrong", 9, 2), marked("colleague", 5, 900)
	earlier.Created.By = "tech"
	c.Import(0, c.WriteJSON("days.jsonl", wrong, earlier, colleague))
	wantOnDisk(c, "wrong", "colleague")

	c.Expect(0, retract(marker("wrong"), 6, 4)...).Says(t, "900           0  would be destroyed", "Nothing was changed")
	wantIDs(c, wrong, earlier, colleague)
	c.Expect(0, retract(marker("wrong"), 6, 4, "--yes")...).Says(t, "is finished")
	wantIDs(c, earlier, colleague)
	if files := traces(c, marker("wrong body")); len(files) > 0 {
		t.Errorf("the day is still in %v", files)
	}
	c.Expect(0, "verify").Says(t, "- 1 retracted = 2 present")
	balance := clitest.JSON[struct {
		Period struct {
			Balance struct{ Stored, Retracted, Closing int }
		}
	}](c, 0, "report").Period.Balance
	if balance.Stored != 3 || balance.Retracted != 1 || balance.Closing != 2 {
		t.Errorf("the report's balance is %+v", balance)
	}
	c.Import(0, "days.jsonl")
	wantIDs(c, wrong, earlier, colleague)
}

func TestRetractingGPXGivesBackThePhonesOwnRow(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	stated, unstated := clitest.Day("E-1", 5, 300), clitest.Day("E-1", 6, 300)
	text := unstated.AppendExport(nil)
	c.Write("old-app.json", expiresAt.ReplaceAll(text, nil))
	c.Import(0, c.WriteJSON("phone.jsonl", stated), "old-app.json", "--timezone", "UTC")
	alone := wholeRows(c)

	// This point is too near to the phone's for the document to show it.
	hidden := stated.Points[0]
	hidden.Time, hidden.Lat = hidden.Time+1, hidden.Lat+0.0000123
	c.WriteGPX("hidden.gpx", hidden)
	c.Import(0, c.WriteGPX("van.gpx", slices.Concat(trail(7), trail(6), trail(5))...), "hidden.gpx", "--employee", "E-1", "--timezone", "Asia/Tokyo")
	onDisk := func() bool {
		c.SQL(`CHECKPOINT`)
		return len(pgtest.FilesContaining(t, c.DataDir, binary.LittleEndian.AppendUint64(nil, math.Float64bits(hidden.Lat)))) > 0
	}
	if !onDisk() {
		t.Fatal("the search does not find the point, which is there")
	}
	c.Expect(0, retract("e-1", 7, 5)...).Says(t, "add --gpx-only")

	got := clitest.JSON[retracted](c, 0, retract("e-1", 7, 5, "--gpx-only", "--yes")...)
	if !slices.Equal(got.fates(), []string{"destroyed", "reverted", "reverted"}) || !slices.Equal(wholeRows(c), alone) || onDisk() {
		t.Errorf("got %+v and the rows\n%v\nwant\n%v", got, wholeRows(c), alone)
	}
	c.Expect(0, retract("E-1", 7, 5, "--gpx-only")...).Says(t, "No stored day has points to retract")
	c.Expect(0, "verify")
	c.Expect(0, "report").Says(t, "GPX points out of 2 days")
}

func TestARetractionLeavesHeldAndEditedDays(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	held, edited := clitest.Day("E-1", 5, 3), clitest.Day("E-1", 3, 3)
	c.Import(0, c.WriteJSON("days.jsonl", held, clitest.Day("E-1", 4, 3), edited))
	c.Expect(0, "hold", "add", "E-1", "--case", "c", "--to", held.ID.Date.String())
	c.Expect(0, retract("E-1", 5, 4, "--yes")...).Says(t, "A hold keeps 1 day")
	c.SQL(`UPDATE crumbs.tracking SET doc = jsonb_set(doc, '{thresholdM}', '5') WHERE id = '` + edited.ID.String() + `'`)
	c.Expect(1, retract("E-1", 5, 3, "--yes")...).Says(t, "changed by hand", "UNFINISHED")
	wantIDs(c, held, edited)
	c.Expect(2, "retract", "E-1", "--from", held.ID.Date.String(), "--yes")
	c.Expect(2, retract("E-1", 3, 5, "--yes")...)
}

func TestAStoppedRetractionSaysSoUntilItIsRunAgain(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	locked := clitest.Day("E-1", 5, 3)
	c.Import(0, c.WriteJSON("days.jsonl", clitest.Day("E-1", 6, 3), locked))
	reader, _ := c.Connect()
	execute(t, reader, `BEGIN; SELECT FROM `+partition(5))

	killed := c.Command(retract("E-1", 6, 5, "--yes")...)
	if err := killed.Start(); err != nil {
		t.Fatal(err)
	}
	awaitLockWait(t, reader)
	_, _ = killed.Process.Kill(), killed.Wait()
	c.Expect(0, retract("E-1", 5, 5)...).Says(t, "An earlier retraction of this employee is UNFINISHED", "--from "+clitest.Ago(6).String())
	c.Expect(0, "report").Says(t, "Not every retraction is finished")

	c.Expect(1, retract("E-1", 6, 5, "--yes")...).Says(t, "Not done: "+locked.ID.Date.String(), "UNFINISHED")
	wantIDs(c, locked)
	execute(t, reader, `ROLLBACK`)
	c.Expect(0, retract("E-1", 6, 5, "--yes")...)
	wantIDs(c)
	if report := c.Expect(0, "report", "--json"); strings.Contains(report.Stdout, "retraction-unfinished") {
		t.Error(report.Stdout)
	}
	c.Expect(0, "verify")
}

func TestAnUnattendedRunTakesTheCorrectionAndNotTheMistake(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Env = []string{"CRUMBS_INBOX=inbox", "CRUMBS_EMPLOYEE_PATTERN=E-.+", "CRUMBS_SETTLE=0s", "CRUMBS_TIMEZONE=UTC"}
	c.Expect(0, "run")
	phone := clitest.Day("E-1", 5, 30)
	c.WriteJSON("inbox/phone.jsonl", phone)
	c.WriteGPX("inbox/E-1/van.gpx", trail(5)...)
	c.WriteGPX("inbox/E-1/other-day.gpx", trail(8)...)
	c.Expect(0, "run")

	got := clitest.JSON[retracted](c, 0, retract("E-1", 5, 5, "--gpx-only", "--yes")...)
	failed, _ := filepath.Glob(filepath.Join(c.Dir, "inbox/failed/*/*/van.gpx"))
	if len(got.Files) != 1 || len(failed) != 1 {
		t.Fatalf("moved %+v, and failed/ has %v", got.Files, failed)
	}
	c.Expect(0, "inbox", "list").Says(t, "its points were retracted", "may hold anyone")
	after := wholeRows(c)

	// The device sends its file once more, and a job retries whatever has failed.
	c.WriteGPX("inbox/E-1/again.gpx", trail(5)...)
	c.Expect(3, "run", "--retry").Says(t, "retracted earlier")
	if !slices.Equal(wholeRows(c), after) {
		t.Error("the mistake came back")
	}
	failed, _ = filepath.Glob(filepath.Join(c.Dir, "inbox/failed/*/*/van.gpx"))
	if err := errors.Join(os.Mkdir(filepath.Join(c.Dir, "inbox/E-2"), 0o700), os.Rename(failed[0], filepath.Join(c.Dir, "inbox/E-2/van.gpx"))); err != nil {
		t.Fatal(err)
	}
	c.Expect(0, "run")
	if id := (day.ID{Date: phone.ID.Date, Employee: "E-2"}); !slices.Contains(c.IDs(), id.String()) {
		t.Errorf("the file was not filed again: %v", c.IDs())
	}

	// A corrected zone lets the same file in, for the same employee and date.
	c.Expect(0, retract("E-1", 8, 8, "--yes")...)
	for _, zone := range []string{"UTC", "Atlantic/Reykjavik"} {
		c.Run("run", "--retry", "--timezone", zone)
		if n := len(c.IDs()); n != 2 {
			t.Errorf("%d days in %s, which corrects nothing", n, zone)
		}
	}
	c.Run("run", "--retry", "--timezone", "Europe/Berlin")
	if id := (day.ID{Date: clitest.Ago(8), Employee: "E-1"}); !slices.Contains(c.IDs(), id.String()) {
		t.Errorf("the corrected zone was refused: %v", c.IDs())
	}
	c.Expect(0, "verify")
}

func TestAPhoneThatSendsARetractedDayAgainStillGetsItsOthersIn(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Env = []string{"CRUMBS_INBOX=inbox", "CRUMBS_SETTLE=0s"}
	c.Expect(0, "run")
	wrong, next := clitest.Day("E-1", 5, 30), clitest.Day("E-1", 4, 30)
	c.WritePhone("inbox/a.cblite2", wrong)
	c.Expect(0, "run")
	c.Expect(0, retract("E-1", 5, 5, "--yes")...).Says(t, "Moved 1 inbox file")
	c.WritePhone("inbox/b.cblite2", wrong, next)
	c.Expect(0, "run").Says(t, "retracted earlier")
	wantIDs(c, next)
}

var expiresAt = regexp.MustCompile(`"expiresAt":\d+,`)

func TestARetractionIsUnfinishedUntilItHasReachedTheBackup(t *testing.T) {
	t.Parallel()
	c, restored := clitest.External(t), clitest.External(t)
	c.Import(0, c.WriteJSON("days.jsonl", clitest.Day("E-1", 5, 30), clitest.Day("E-2", 6, 30)))
	alone := c.Table()
	c.Import(0, c.WriteGPX("van.gpx", slices.Concat(trail(7), trail(6), trail(5))...), "--employee", "E-1", "--timezone", "UTC")
	place := filepath.Join(c.Dir, "backup")
	c.Expect(0, "backup", place)

	if err := os.Rename(place, place+"-away"); err != nil {
		t.Fatal(err)
	}
	c.Expect(1, retract("E-1", 7, 5, "--gpx-only", "--yes")...).Says(t, "UNFINISHED", "backup")
	if err := os.Rename(place+"-away", place); err != nil {
		t.Fatal(err)
	}
	c.Expect(0, retract("E-1", 7, 5, "--gpx-only", "--yes")...)
	restored.Expect(0, "restore", place)
	if got := restored.Table(); !slices.Equal(got, alone) || len(restored.SQL(`SELECT token FROM crumbs.retracted_days`)) != 3 {
		t.Errorf("the backup has\n%v\nwant\n%v", got, alone)
	}
}
