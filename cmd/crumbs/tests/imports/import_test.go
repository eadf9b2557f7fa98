package imports_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

func TestEveryFileDocumentAndPointHasOneOutcome(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.WritePhone("in/a.cblite2", clitest.Day("E-1", 1, 40), clitest.Day("E-1", 2, 4000), clitest.Day("E-1", 33, 7))
	good, wrong := clitest.Day("E-2", 1, 10), clitest.Day("E-3", 1, 5)
	c.Write("in/b.jsonl", []byte(strings.Join([]string{
		strings.Replace(string(good.AppendExport(nil)), `"tracking":{`, `"battery":1,"tracking":{"x":[1,2],`, 1),
		`{"_id":"user:1","type":"user"}`,
		`{"broken`,
		strings.Replace(string(wrong.AppendExport(nil)), `"employeeId":"E-3"`, `"employeeId":"E-4"`, 1),
	}, "\n")))
	route := drive(3, 12, 6, 40, 10)
	c.WriteGPX("in/E-5/c.gpx", append(route, day.Point{Time: route[0].Time + 1, Lat: 40, Lon: 10}, day.Point{Time: route[0].Time + 2})...)
	c.WriteGPX("in/nobody.gpx", route...)
	c.Write("in/notes.txt", []byte("[draft] call the depot"))
	c.Write("in/package.json", []byte(`{"name":"x"}`))

	got := c.Import(3, "in", "--employee-from-folder", "--timezone", "UTC")
	wantCounts(t, "files", got.Files.Outcomes, counts{"imported": 3, "no-owner": 1, "passed-over": 2})
	wantCounts(t, "documents", got.Documents.Outcomes, counts{"stored": 4, "expired": 1, "not-tracking": 2, "damaged": 1, "id-mismatch": 1})
	wantCounts(t, "points", got.Points.Outcomes, counts{
		"stored": 4056, "expired": 7, "malformed-point": 1, "below-threshold": 1, "bad-position": 1, "in-rejected-input": 11,
	})
	wantCounts(t, "repairs", got.Repairs, counts{"unknown-field": 1, "malformed-point": 1})
	if len(got.Problems) != 3 || got.Problems[0].Line != 3 || got.Problems[1].Line != 4 || got.Problems[2].File != "in/nobody.gpx" {
		t.Errorf("problems: %+v", got.Problems)
	}
	if stored := c.SQL(`SELECT sum((doc->>'pointCount')::int) FROM crumbs.tracking`); stored[0] != "4056" {
		t.Errorf("the table has %s points", stored[0])
	}
	c.Expect(3, "import", "in", "--employee-from-folder", "--timezone", "UTC").
		Says(t, "in/b.jsonl, line 3", "Fix:", fmt.Sprintf("hold add --everyone --case REF --from %s --to %[1]s", clitest.Ago(33)))
	c.Expect(0, "verify")
}

// overlappingInputs give the same days by phone, by JSON and by GPX, each with points of its own.
func overlappingInputs(c *clitest.Crumbs) (paths []string) {
	for n := range 4 {
		var docs []day.Document
		for age := 1; age <= 6; age++ {
			for employee := range 5 {
				doc := clitest.Day(fmt.Sprint("E-", employee), age, 200)
				doc.Points = slices.DeleteFunc(doc.Points, func(p day.Point) bool { return p.Time%4 != int64(n) })
				docs = append(docs, doc)
			}
			c.WriteGPX(fmt.Sprintf("gpx%d/E-1/%d.gpx", n, age), drive(age, 1+float64(n)/100, 30, 40, 10)...)
		}
		if paths = append(paths, fmt.Sprint("gpx", n)); n%2 == 0 {
			paths = append(paths, c.WriteJSON(fmt.Sprint(n, ".jsonl"), docs...))
		} else {
			paths = append(paths, c.WritePhone(fmt.Sprint(n, ".cblite2"), docs...))
		}
	}
	return paths
}

func TestOrderAndConcurrencyNeverChangeTheTable(t *testing.T) {
	t.Parallel()
	flags := []string{"--employee-from-folder", "--timezone", "UTC"}
	together := clitest.External(t)
	paths := overlappingInputs(together)
	together.Import(0, slices.Concat(paths, flags)...)
	want := together.Table()
	if counts := together.SQL(`SELECT DISTINCT point_count FROM crumbs.tracking WHERE id NOT LIKE '%E-1'`); len(want) != 30 || !slices.Equal(counts, []string{"200"}) {
		t.Fatalf("%d days of %v points", len(want), counts)
	}

	backwards, racing := clitest.External(t), clitest.External(t)
	backwards.Dir, racing.Dir = together.Dir, together.Dir
	var all sync.WaitGroup
	for _, path := range slices.Backward(paths) {
		backwards.Import(0, append(flags, path)...)
	}
	for _, path := range paths {
		all.Go(func() {
			if result := racing.Run(slices.Concat([]string{"import", path}, flags)...); result.Code != 0 {
				t.Error(result.Output())
			}
		})
	}
	all.Wait()
	for name, c := range map[string]*clitest.Crumbs{"backwards": backwards, "racing": racing} {
		if !slices.Equal(c.Table(), want) {
			t.Errorf("%s: the table differs", name)
		}
		c.Expect(0, "verify")
	}
}

func TestImportingAgainChangesNoRow(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	args := append(overlappingInputs(c), "--employee-from-folder", "--timezone", "UTC")
	first := c.Import(0, args...)
	const versions = `SELECT concat(id, xmin, ctid) FROM crumbs.tracking ORDER BY id`
	before := c.SQL(versions)
	for _, how := range []string{"remembered", "read again"} {
		if how == "read again" { // as after any change of the rules
			c.Expect(0, "hold", "add", "nobody", "--case", "C")
		}
		again := c.Import(0, args...)
		wantCounts(t, "documents", again.Documents.Outcomes, counts{"unchanged": first.Documents.Total})
		if again.Points.Total != first.Points.Total || !slices.Equal(c.SQL(versions), before) {
			t.Errorf("%s: %d points after %d, or a row was written", how, again.Points.Total, first.Points.Total)
		}
	}
}

func TestWhatIsSkippedAsUnchangedNeverChangesAResult(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	phone := c.WritePhone("a.cblite2", clitest.Day("E-1", 1, 9), clitest.Day("E-1", 40, 9))
	track := c.WriteGPX("a.gpx", drive(2, 1, 3, 40, 10)...)
	settle := func(args ...string) {
		t.Helper()
		// A file is not trusted to be unchanged until a moment after it was written.
		for tries := 0; c.Import(0, args...).Files.Outcomes["unchanged"] == 0; tries++ {
			if time.Sleep(50 * time.Millisecond); tries == 100 {
				t.Fatal("the file is never skipped")
			}
		}
	}
	wantStored := func(why string, n int64, args ...string) {
		t.Helper()
		if got := c.Import(0, args...).Documents.Outcomes; got["stored"]+got["merged"] != n {
			t.Errorf("%s: %v", why, got)
		}
		settle(args...)
	}
	settle(phone)
	for _, sql := range []string{`DELETE FROM crumbs.tracking`, `TRUNCATE crumbs.tracking`} {
		c.SQL(sql)
		wantStored(sql, 1, phone)
	}
	c.WritePhone(phone, clitest.Day("E-1", 1, 10), clitest.Day("E-1", 40, 9))
	wantStored("new content", 1, phone)

	settle(track, "--employee", "E-2", "--timezone", "UTC")
	wantStored("another owner", 1, track, "--employee", "E-3", "--timezone", "UTC")
	wantStored("another zone", 1, track, "--employee", "E-3", "--timezone", "America/Chicago")
	settle(track, "--employee", "E-4", "--roster", c.Write("r.csv", []byte("employee,timezone\nE-4,UTC\n")))
	wantStored("another roster", 1, track, "--employee", "E-4", "--roster", c.Write("r.csv", []byte("employee,timezone\nE-4,America/Chicago\n")))

	settle(phone)
	c.Expect(0, "hold", "add", "E-1", "--case", "C")
	wantCounts(t, "a new hold", c.Import(0, phone).Documents.Outcomes, counts{"stored": 1, "unchanged": 1})
}

func TestADryRunCountsAndStoresNothing(t *testing.T) {
	t.Parallel()
	c := clitest.Private(t)
	c.WriteJSON("a.jsonl", clitest.Day("E-1", 1, 5), clitest.Day("E-1", 35, 5))
	wantCounts(t, "with no database", c.Import(0, "a.jsonl", "--dry-run").Documents.Outcomes, counts{"stored": 1, "expired": 1})
	c.Expect(1, "report").Says(t, "no crumbs database")

	c.Import(0, "a.jsonl")
	before := c.SQL(`SELECT concat(hash, (SELECT sum(point_count) FROM crumbs.tracking)) FROM crumbs.ledger_head`)
	c.WriteJSON("b.jsonl", clitest.Day("E-1", 1, 8), clitest.Day("E-1", 2, 5))
	wantCounts(t, "with one", c.Import(0, "b.jsonl", "--dry-run").Points.Outcomes, counts{"stored": 8, "unchanged": 5})
	if !slices.Equal(c.SQL(`SELECT concat(hash, (SELECT sum(point_count) FROM crumbs.tracking)) FROM crumbs.ledger_head`), before) {
		t.Error("a dry run wrote")
	}
}

func TestTheZoneComesFromTheRosterThenTheFlagThenThePosition(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Env = []string{"TZ=Asia/Tokyo"}
	track := c.WriteGPX("a.gpx", drive(5, 3, 2, 41.88, -87.63)...) // 03:00 UTC, in Chicago
	roster := c.Write("r.csv", []byte("Employee ID;Time Zone\n007;Asia/Kolkata\n"))
	for _, want := range []struct {
		employee, zone string
		age            int
		flags          []string
	}{
		{"A", "America/Chicago", 6, nil},
		{"B", "Europe/Berlin", 5, []string{"--timezone", "Europe/Berlin"}},
		{"007", "Asia/Kolkata", 5, []string{"--timezone", "America/Denver", "--roster", roster}},
	} {
		c.Import(0, append(want.flags, track, "--employee", want.employee)...)
		zone, err := time.LoadLocation(want.zone)
		if err != nil {
			t.Fatal(err)
		}
		id := day.ID{Date: clitest.Ago(want.age), Employee: want.employee}
		if got := get(c, want.employee, "--all"); !slices.Equal(got, []document{{id.String(), 2, id.Date.Expiry(30, zone)}}) {
			t.Errorf("%s: got %+v", want.zone, got)
		}
	}
}

func TestAZippedFolderIsNeverTakenForAnEmployee(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	track, err := os.ReadFile(filepath.Join(c.Dir, c.WriteGPX("a.gpx", drive(1, 12, 2, 40, 10)...)))
	if err != nil {
		t.Fatal(err)
	}
	roster := c.Write("r.csv", []byte("employee\nE-6\n"))
	for _, want := range []struct{ archive, member, roster, owner string }{
		{"tracks.zip", "tracks/E-1/a.gpx", "", "E-1"},
		{"tracks.zip", "E-2/morning/a.gpx", "", "E-2"},
		{"E-3.zip", "E-3/a.gpx", "", "E-3"},
		{"E-4.zip", "E-4/2026-12/a.gpx", "", "E-4"},
		{"renamed.zip", "tracks/E-5/a.gpx", "", ""},
		{"fleet2.zip", "fleet2/E-5/a.gpx", "", ""},
		{"fleet2.zip", "fleet2/E-6/a.gpx", roster, "E-6"},
	} {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		if err := archive.AddFS(fstest.MapFS{want.member: {Data: track}}); err != nil || archive.Close() != nil {
			t.Fatal(err)
		}
		result := c.Run("import", c.Write(want.archive, packed.Bytes()), "--employee-from-folder", "--timezone", "UTC", "--roster", want.roster)
		if want.owner == "" && result.Code != 3 || want.owner != "" && len(get(c, want.owner)) != 1 {
			t.Errorf("%s in %s: %s", want.member, want.archive, result.Output())
		}
	}
	if ids := c.IDs(); len(ids) != 5 {
		t.Errorf("stored %v", ids)
	}
}

func TestAPathOneLevelTooHighMergesNobodysTrails(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.WriteGPX("tracks/E-1/morning/a.gpx", drive(1, 9, 2, 40, 10)...)
	c.WriteGPX("tracks/E-2/a.gpx", drive(1, 12, 2, 41, 10)...)
	flags := []string{"--employee-from-folder", "--timezone", "UTC"}
	wantCounts(t, "from above", c.Import(3, append(flags, ".")...).Files.Outcomes, counts{"no-owner": 2})
	wantCounts(t, "from the right folder", c.Import(0, append(flags, "tracks")...).Documents.Outcomes, counts{"stored": 2})
}

func TestACutFileKeepsItsWholePoints(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	whole, err := os.ReadFile(filepath.Join(c.Dir, c.WriteGPX("a.gpx", drive(1, 12, 4, 40, 10)...)))
	if err != nil {
		t.Fatal(err)
	}
	got := c.Import(3, c.Write("cut.gpx", whole[:len(whole)-40]), "--employee", "E-1", "--timezone", "UTC")
	wantCounts(t, "files", got.Files.Outcomes, counts{"cut-short": 1})
	wantCounts(t, "points", got.Points.Outcomes, counts{"stored": 3})
}

func TestTenThousandRejectionsMakeAShortSummaryWithNoPersonalData(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	good := clitest.Day("E-1", 1, 3)
	line := `{"_id":"track:2026-12-14:SECRET@example.com","type":"tracking","email":"SECRET@example.com","tracking":{"1":[48.12345,11.54321]}}` + "\n"
	c.Write("in/SECRET@example.com/48.12345,11.54321.jsonl", append([]byte(strings.Repeat(line, 10_000)), good.AppendExport(nil)...))
	text, structured := c.Expect(3, "import", "in"), c.Expect(3, "import", "in", "--json")
	text.Says(t, "and 9,995 more")
	if lines := strings.Count(text.Output(), "\n"); lines > 25 || len(c.IDs()) != 1 {
		t.Errorf("%d lines, %d days", lines, len(c.IDs()))
	}
	for _, secret := range []string{"SECRET", "12345", "54321"} {
		if strings.Contains(text.Output()+structured.Output(), secret) {
			t.Errorf("the output holds %s", secret)
		}
	}
}

func TestFindingNothingFails(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Expect(1, "import", "missing").Says(t, "missing does not exist")
	c.Expect(1, "purge").Says(t, "no crumbs database")
	c.Write("in/readme.txt", []byte("hello"))
	c.Write("in/failed-export.jsonl", nil)
	c.Expect(1, "import", "in").Says(t, "found nothing to import")
}
