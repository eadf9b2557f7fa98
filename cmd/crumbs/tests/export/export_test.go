package export_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

func TestAPackageHasEveryPointOfOnePersonAndNothingOfAnother(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Env = []string{"CRUMBS_INBOX=inbox", "CRUMBS_SETTLE=0s", "CRUMBS_TIMEZONE=Asia/Kolkata"}
	c.Expect(0, "run")
	own, other := clitest.Day("E-7", 3, 50), clitest.Day("Colleague", 3, 50)
	c.WriteJSON("inbox/colleague-and-others.jsonl", own, clitest.Day("e-7", 4, 5), other)
	c.Expect(0, "run")
	hidden := own.Points[0]
	hidden.Time, hidden.Lat = hidden.Time+1, hidden.Lat+0.0000123
	c.Import(0, c.WriteGPX("near.gpx", hidden), "--employee", "E-7")
	c.Import(0, c.WriteJSON("near.jsonl", clitest.Day("E-07", 3, 5)))
	c.Expect(0, "get", "E-7", "--by", "Dispatcher", "--reason", "complaint by Colleague")
	c.Expect(0, "get", "Colleague", "--by", "Unrelated")

	told, files := export(c, 0, "E-7")
	if told.Days != 2 || told.Points != 56 || len(told.RawFiles) != 1 {
		t.Errorf("got %+v", told)
	}
	files.lacks(t, "Colleague", "E-07", "Unrelated", fmt.Sprint(other.Points[9].Lat))
	files.says(t, "index.html", "1 raw file", "Dispatcher", "Made this package", "50 from the phone, 1 from GPS files", "<bdi>e-7</bdi>")
	files.says(t, "points.gpx", fmt.Sprint(hidden.Lat))
	local := time.Unix(hidden.Time, 0).UTC().Add(330 * time.Minute).Format(time.DateTime)
	if points := lines(t, files["points.csv"]); len(points) != 56 || !slices.Equal(points[6], []string{
		"E-7", own.ID.Date.String(), local, "Asia/Kolkata", time.Unix(hidden.Time, 0).UTC().Format(time.RFC3339),
		fmt.Sprint(hidden.Lat), fmt.Sprint(hidden.Lon), "gpx", "false",
	}) {
		t.Errorf("%d points, and the seventh is %q", len(points), points[6])
	}
	var data struct {
		Days []struct {
			Document    struct{ Tracking map[int64][2]float64 }
			OtherPoints map[int64][2]float64
		}
	}
	must(t, json.Unmarshal([]byte(files["data.json"]), &data))
	if d := data.Days[1]; len(d.Document.Tracking) != 50 || d.OtherPoints[hidden.Time] != [2]float64{hidden.Lat, hidden.Lon} {
		t.Errorf("data.json has %d points and %v", len(d.Document.Tracking), d.OtherPoints)
	}

	_, files = export(c, 0, "E-7", "--with-reasons")
	files.says(t, "readings.csv", "complaint by Colleague")
	c.Expect(0, "export", "E-7", "--out", "out.zip").Says(t, `Not exported: days that are stored under the id "E-07"`)
}

func TestHeldDaysAreExportedAndThoseAwaitingTheirPurgeAreNot(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(0, "migrate")
	c.Expect(0, "hold", "add", "--everyone", "--case", "set-up")
	expired, doomed, erased := clitest.Day("E-1", 40, 5), clitest.Day("E-1", 50, 5), clitest.Day("E-2", 3, 5)
	outside := clitest.Day("E-1", 3, 5)
	c.Import(0, c.WriteJSON("days.jsonl", expired, doomed, outside, erased, clitest.Day("Bystander", 3, 5)))
	c.Expect(0, "hold", "add", "E-1", "--case", "secret-matter", "--from", clitest.Ago(45).String(), "--to", clitest.Ago(10).String())
	c.Expect(0, "hold", "add", "E-2", "--case", "secret-matter")
	c.Expect(0, "hold", "add", "Bystander", "--case", "another")
	c.Expect(0, "erase", "E-2", "--yes")
	c.Expect(0, "hold", "release", "--case", "set-up")

	told, files := export(c, 0, "E-1")
	files.says(t, "index.html", "A legal hold keeps 1 day", "<dt>Expired</dt>", "Not shown: 1 day that expired")
	files.lacks(t, "secret-matter", doomed.ID.Date.String(), "E-2\"")
	_, files = export(c, 0, "E-2")
	files.says(t, "index.html", "<dt>Erasure</dt>", "kept by a legal hold")
	if told.Days != 2 {
		t.Errorf("got %+v", told)
	}

	told, files = export(c, 0, "--case", "secret-matter")
	files.says(t, "index.html", "secret-matter", `href="people/0002-E-2/index.html"`)
	files.says(t, "people/0001-E-1/data.json", expired.ID.String())
	files.says(t, "people/0002-E-2/data.json", erased.ID.String())
	files.lacks(t, "Bystander", outside.ID.String())
	if told.People != 2 || told.Days != 2 {
		t.Errorf("got %+v", told)
	}
	c.Expect(0, "log", "--employee", "E-2").Says(t, told.SHA256)
	c.Expect(1, "export", "--case", "set-up", "--out", "none.zip").Says(t, "no hold in force")
}

func TestAPackageIsPrivateSignedAndInTheLedger(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("days.jsonl", clitest.Day("E-1", 3, 5)))
	told, files := export(c, 0, "E-1")
	path := filepath.Join(c.Dir, "out.zip")
	content, err := os.ReadFile(path)
	must(t, err)
	if info, _ := os.Stat(path); info.Mode().Perm() != 0o600 || told.SHA256 != fmt.Sprintf("%x", sha256.Sum256(content)) {
		t.Errorf("mode %v, hash %s", info.Mode(), told.SHA256)
	}
	for name, content := range files {
		if name != "manifest.sha256" {
			files.says(t, "manifest.sha256", fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(content)), name))
		}
	}
	c.Expect(0, "verify", "--report", "out.zip", "--key", told.PublicKey).Says(t, "the package is unchanged")
	c.Expect(0, "verify", "--against", "out.zip")
	c.Write("out.zip", append(content, 0))
	c.Expect(4, "verify", "--report", "out.zip", "--key", told.PublicKey)
	c.Expect(4, "verify", "--against", "out.zip").Says(t, "does not have this package's hash")
}

func TestWhatExportRefuses(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	edited := clitest.Day("E-1", 3, 5)
	c.Import(0, c.WriteJSON("days.jsonl", edited, clitest.Day("E-1", 4, 5)))
	for _, args := range []string{"E-1", "--out a.zip", "E-1 --case c --out a.zip", "E-1 E-2 --out a.zip", "E-1 --out a.html", "--case= --out a.zip"} {
		c.Expect(2, append([]string{"export"}, strings.Fields(args)...)...)
	}
	c.Expect(1, "export", "E-1", "--out", c.Write("mine.zip", []byte("my photos"))).Says(t, "left as it is")
	c.Expect(1, "export", "E-1", "--out", "no/folder.zip")
	if read := c.SQL(`SELECT kind FROM crumbs.ledger WHERE kind IN ('read', 'export')`); len(read) > 0 {
		t.Errorf("the ledger has %v", read)
	}
	_, files := export(c, 0, "Nobody")
	files.says(t, "index.html", "No day of location data is kept")

	c.SQL(`UPDATE crumbs.tracking SET doc = jsonb_set(doc, '{email}', '"someone.else@example.com"') WHERE id = '` + edited.ID.String() + `'`)
	told, files := export(c, 4, "E-1")
	files.lacks(t, "someone.else")
	if files.says(t, "index.html", "changed by hand"); told.Days != 1 {
		t.Errorf("got %+v", told)
	}
}

func TestNamesStayText(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	const employee = `=1+1 ../<b>"x"`
	c.Import(0, c.WriteJSON("days.jsonl", clitest.Day(employee, 3, 2)))
	c.Expect(0, "hold", "add", employee, "--case", "<i>case")
	got := c.Expect(0, "get", employee, "--format", "csv", "--by", "@SUM(A1)", "--reason", "+<script>").Stdout
	_, files := export(c, 0, "--case", "<i>case", "--with-reasons")
	const folder = "people/0001-_1_1_b_x_/"
	reading := lines(t, files[folder+"readings.csv"])[0]
	if lines(t, got)[0][0] != "'"+employee || "\ufeff"+got != files[folder+"points.csv"] || reading[3] != "'@SUM(A1)" || reading[5] != "'+<script>" {
		t.Errorf("got %s\nand %q", got, reading)
	}
	pack{"": files["index.html"] + files[folder+"index.html"] + files[folder+"points.gpx"]}.lacks(t, "<b>", "<i>", "<script")
}

func TestGetTakesARangeOfDates(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	var docs []day.Document
	for _, age := range []int{20, 15, 12, 3} {
		docs = append(docs, clitest.Day("E-1", age, 1))
	}
	c.Import(0, c.WriteJSON("days.jsonl", docs...))
	from, to := "--from="+clitest.Ago(15).String(), "--to="+clitest.Ago(12).String()
	for flags, want := range map[string][]day.Document{from + " " + to: docs[1:3], from: docs[1:], to: docs[:3]} {
		got := lines(t, c.Expect(0, append([]string{"get", "E-1", "--format", "csv"}, strings.Fields(flags)...)...).Stdout)
		if !slices.EqualFunc(got, want, func(line []string, doc day.Document) bool { return line[1] == doc.ID.Date.String() }) {
			t.Errorf("%s: got %v", flags, got)
		}
	}
	c.Expect(2, "get", "E-1", from, "--all")
	c.Expect(2, "get", "E-1", "--from", clitest.Ago(1).String(), to)
}

func TestAPackageHasThePersonsFormerIDsRosterEntryAndPhones(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WritePhone("phone.cblite2", clitest.Day("Old-1", 9, 5)), c.WriteJSON("days.jsonl", clitest.Day("E-1", 3, 5), clitest.Day("E-2", 3, 5)))
	c.Expect(0, "roster", "load", "--yes", c.Write("staff.csv", []byte(
		"Employee id,Former ids,Email,Home latitude,Home longitude\nE-1,Old-1,own@example.com,12.3456,23.4567\nE-2,,colleague@example.com,1.2345,2.3456\n")))
	c.Expect(0, "get", "Old-1", "--by", "Dispatcher")
	c.Expect(0, "hold", "add", "E-1", "--case", "c")
	for subject, folder := range map[string]string{"old-1": "", "--case=c": "people/0001-E-1/"} {
		told, files := export(c, 0, subject)
		files.says(t, folder+"index.html", "Employee <bdi>E-1", "own@example.com", "12.3456, 23.4567", "Dispatcher")
		if files.lacks(t, "colleague"); told.People != 1 || told.Days != 2 {
			t.Errorf("%s: got %+v", subject, told)
		}
		if folder == "" {
			files.says(t, "index.html", "last wrote")
		}
	}
}
