package roster_test

import (
	"archive/zip"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

func TestAPreviewOrABadRowLoadsNothing(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	c.Expect(0, "roster", "load", c.Write("a.csv", []byte("Employee id,Cost centre\nE-1,7\n"))).Says(t, "Columns ignored: Cost centre", "Nothing was changed")
	c.Expect(1, "roster", "load", c.Write("b.csv", []byte(header+"E-1\nE-2,,,,03/04/2021\n")), "--yes").Says(t, "row 3", "ambiguous", "nothing was loaded")
	want(t, "the roster", rosterIDs(c), "[]")
	c.Expect(0, "roster", "load", "a.csv", "--yes", "--reason", "weekly sync")
	c.Expect(0, "roster", "load", "a.csv", "--yes").Says(t, "already the roster")
	c.Expect(0, "log").Says(t, "loaded a roster", "weekly sync", "read the roster")
}

func TestTheStoredRosterOwnsFilesAndNoFlagSwitchesItsRulesOff(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	load(c, "E-1,,,UTC,,,,,ann@example.com\n")
	setPolicy(c, "--hours", daytime)
	work := at(2, 9*hour, 50.2)
	track, err := os.ReadFile(filepath.Join(c.Dir, c.WriteGPX("a.gpx", at(2, 2*hour, 50.1), work)))
	if err != nil {
		t.Fatal(err)
	}
	const author = `<metadata><author><email id="Ann" domain="example.com"/></author></metadata><trk>`
	c.Write("a.gpx", []byte(strings.Replace(string(track), "<trk>", author, 1)))
	want(t, "points", c.Import(0, "a.gpx").Points.Outcomes, "map[off-duty:1 stored:1]")
	c.Import(0, "a.gpx", "--timezone", "Asia/Tokyo", "--roster", c.Write("tokyo.csv", []byte("Employee id,Time zone\nE-1,Asia/Tokyo\n")))
	c.Expect(3, "import", "a.gpx", "--roster", c.Write("other.csv", []byte("Employee id,Email\nE-2,ann@example.com\n"))).Says(t, "different employees")
	wantPoints(c, map[string][]day.Point{"E-1": {work}})
}

func TestFormerIDsAreOnePerson(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	days := c.WriteJSON("a.jsonl", clitest.Day("T-1", 9, 3), clitest.Day("T-2", 6, 3), clitest.Day("E-1", 2, 3), clitest.Day("E-2", 2, 3))
	c.Import(0, days)
	load(c, "E-1,T-1\nE-2\n")
	want(t, "held days", clitest.JSON[struct{ DaysHeld int }](c, 0, "hold", "add", "t-1", "--case", "K").DaysHeld, "2")
	// The hold keeps the id that the roster loses, and gains the new one.
	load(c, "E-1,T-2\nE-2\n")
	want(t, "holds", clitest.JSON[struct{ Holds []struct{ Employee string } }](c, 0, "hold", "list").Holds, "[{t-1} {E-1} {T-2}]")
	load(c, "E-1,T-1 T-2\nE-2\n")
	type listed struct {
		Employee  string
		FormerIDs []string
		Days      int
	}
	want(t, "the list", clitest.JSON[struct{ Employees []listed }](c, 0, "list").Employees, "[{E-1 [T-1 T-2] 3} {E-2 [] 1}]")
	c.Expect(0, "get", "E-1", "--all").Says(t, `under the id "T-1"`)
	c.Expect(0, "export", "T-2", "--out", "export.zip")
	exported := unzipped(c, "export.zip")
	for _, text := range []string{clitest.Day("T-1", 9, 3).ID.String(), clitest.Day("E-1", 2, 3).ID.String(), `"formerIds"`} {
		if !strings.Contains(exported, text) {
			t.Errorf("the export lacks %s", text)
		}
	}
	erased := clitest.JSON[struct{ State, Receipt string }](c, 0, "erase", "E-1", "--yes")
	want(t, "the erasure", erased.State, "held")
	load(c, "E-1\nE-2\n")
	c.Expect(0, "hold", "release", "--case", "K")
	c.Expect(0, "purge")
	want(t, "documents", c.Import(0, days).Documents.Outcomes, "map[erased:3 unchanged:1]")
	c.Expect(0, "verify", "--receipt", erased.Receipt, "--employee", "T-2").Says(t, "complete")
	c.Expect(0, "verify")
}

func TestSomeoneMissingFromTheFileKeepsTheirRulesWhileTheyHaveDaysOrAHold(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	load(c, "E-1,,,,,,50.1,8.6\nE-2\nE-3\nE-4\n")
	setPolicy(c, "--home-radius-m", "300")
	c.Import(0, c.WriteJSON("a.jsonl", document("E-1", 9, at(9, hour, 50.5))))
	c.Expect(0, "hold", "add", "E-2", "--case", "K")
	load(c, "E-4\n")
	c.Expect(0, "purge")
	want(t, "the roster", rosterIDs(c), "[E-1 unlisted E-2 unlisted E-4 listed]")
	want(t, "documents", c.Import(0, c.WriteJSON("b.jsonl", document("E-1", 2, at(2, hour, 50.1)))).Documents.Outcomes, "map[at-home:1]")
	want(t, "the erasure", clitest.JSON[struct{ State string }](c, 0, "erase", "E-2", "--yes").State, "held")
	setPolicy(c, "--retention-days", "5")
	c.Expect(0, "hold", "release", "--case", "K")
	c.Expect(0, "purge").Says(t, "2 leavers")
	want(t, "the roster", rosterIDs(c), "[E-4 listed]")
	c.Expect(0, "verify")
}

func TestGroupsHaveTheirOwnRetentionAndNoDayIsExtended(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	const others = "D-2,,DE\nD-3,,DE\nD-4,,de\nD-5,,DE\nD-6,,DE\nU-1,,Longer\n"
	load(c, "D-1,,DE\nE-1\n"+others)
	setPolicy(c, "--group", "Longer", "--retention-days", "60")
	importAll := func() {
		for _, id := range []string{"D-1", "D-2", "D-3", "D-4", "D-5", "D-6", "E-1", "U-1"} {
			c.Import(0, c.WriteGPX("a.gpx", at(2, 12*hour, 50.1)), "--employee", id, "--timezone", "UTC")
		}
	}
	lives := func() []string {
		return c.SQL(`SELECT (expires_at AT TIME ZONE 'UTC')::date - (doc->>'day')::date FROM crumbs.tracking WHERE id LIKE '%-1' ORDER BY id`)
	}
	importAll()
	want(t, "days pulled in", setPolicy(c, "--group", "de", "--retention-days", "14").PulledIn, "6")
	want(t, "lives", lives(), "[14 30 60]")
	want(t, "days pulled in", load(c, "D-1,,Longer\nE-1,,DE\n"+others).PulledIn, "1")
	importAll()
	c.Expect(0, "purge")
	want(t, "lives", lives(), "[14 14 60]")
	c.Expect(0, "policy", "show").Says(t, "Group Longer (group 1 in reports)", "retention-days  14")

	type group struct {
		Policy  struct{ RetentionDays int }
		Figures struct{ People, Days int }
	}
	want(t, "groups", clitest.JSON[struct{ Now struct{ Groups []group } }](c, 0, "report").Now.Groups, "[{{60} {0 0}} {{14} {6 6}}]")
	if text := c.Expect(0, "report").Stdout + fmt.Sprint(c.SQL(`SELECT body FROM crumbs.ledger`)); strings.Contains(text, "Longer") {
		t.Error("a group's name is in the report or the ledger")
	}
	want(t, "days pulled in", setPolicy(c, "--group", "Longer", "--reset").PulledIn, "1")
	c.Expect(2, "policy", "set", "--group", "DE", "--grace", "1h")
	c.Expect(0, "verify")
}

func TestRawFilesFollowTheRules(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	load(c, "E-1,,A,UTC\nE-2,,B,UTC\nE-3,,A,UTC\nE-4,,C,UTC\n")
	run := func(code int) { c.Expect(code, "run", "--inbox", "inbox", "--settle", "0s") }
	files := func() (names []string) {
		paths, _ := filepath.Glob(filepath.Join(c.Dir, "inbox/*/*/*.jsonl"))
		for _, path := range paths {
			names = append(names, filepath.Base(path))
		}
		return names
	}
	upload := func(name, employee string, age int) {
		c.WriteJSON("inbox/"+name+".jsonl", document(employee, age, at(age, 2*hour, 50.1), at(age, 9*hour, 50.2)))
	}
	run(0)
	upload("a", "E-1", 2)
	upload("b", "E-2", 2)
	upload("c", "E-3", 2)
	upload("d", "E-4", 9)
	run(0)
	c.Expect(0, "hold", "add", "E-3", "--case", "K")
	setPolicy(c, "--group", "A", "--hours", daytime)
	setPolicy(c, "--group", "C", "--retention-days", "5")
	c.Expect(0, "purge")
	want(t, "files after the tightening", files(), "[b.jsonl c.jsonl]")

	upload("e", "E-1", 3)
	c.WriteJSON("inbox/f.jsonl", document("E-1", 4, at(4, 9*hour, 50.2)))
	c.WriteJSON("inbox/g.jsonl", document("E-1", 5, at(5, 2*hour, 50.2)), document("bad:id", 5))
	c.Expect(0, "hold", "release", "--case", "K")
	run(3)
	want(t, "files after a run", files(), "[b.jsonl f.jsonl g.jsonl]")
	c.Expect(0, "report").Says(t, "Rules of collection", daytime, "kept 2 points out")
}

func TestVerifyFindsAnEditedRosterAndPointsThatBreakTheRules(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	load(c, "E-1,,,UTC,,,50.1,8.6\n")
	setPolicy(c, "--home-radius-m", "300")
	work := at(2, 9*hour, 50.2)
	c.SQL(`UPDATE crumbs.roster SET entry = '{"id":"E-1"}'`)
	c.Import(0, c.WriteJSON("a.jsonl", document("E-1", 2, at(2, hour, 50.1), work)))
	c.Expect(4, "verify").Says(t, "the roster was changed by hand")
	c.SQL(`UPDATE crumbs.roster SET entry = '{"id":"E-1","home":{"latitude":50.1,"longitude":8.6}}'`)
	c.Expect(4, "verify").Says(t, "it has points that the rules of collection keep out")
	c.Expect(4, "report").Says(t, "against the rules of collection")
	c.Expect(0, "incident", "close", "--ref", "I-1", "--yes")
	c.Expect(0, "verify")
	wantPoints(c, map[string][]day.Point{"E-1": {work}})
}

func unzipped(c *clitest.Crumbs, name string) string {
	archive, err := zip.OpenReader(filepath.Join(c.Dir, name))
	if err != nil {
		c.T.Fatal(err)
	}
	defer archive.Close()
	var text []byte
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		if err != nil {
			c.T.Fatal(err)
		}
		text = append(text, content...)
	}
	return string(text)
}

func TestABackupFollowsTheRosterAndTheRules(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.External(t))
	place, work := filepath.Join(c.Dir, "backup"), at(2, 9*hour, 50.2)
	load(c, "E-1,,,UTC\nE-2,,,,,2020-01-31\n")
	c.Import(0, c.WriteJSON("a.jsonl", document("E-1", 2, at(2, hour, 50.1), work), document("E-1", 3, at(3, hour, 50.1))))
	c.Expect(0, "backup", place)
	setPolicy(c, "--hours", daytime)
	c.Expect(0, "erase", "E-2", "--yes")

	restored := clitest.External(t)
	restored.Expect(0, "restore", place)
	wantPoints(restored, map[string][]day.Point{"E-1": {work}})
	want(t, "the roster", rosterIDs(restored), "[E-1 listed]")
	restored.Expect(0, "verify")
}
