package imports_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

// walk is two points at noon in Reykjavik, whose dates are those of UTC.
func walk() []day.Point {
	noon := clitest.Ago(3).UTC().Unix() + 12*3600
	return []day.Point{{Time: noon, Lat: 64.10, Lon: -21.8}, {Time: noon + 60, Lat: 64.11, Lon: -21.8}}
}

func wantEmployees(t *testing.T, c *clitest.Crumbs, want ...string) {
	t.Helper()
	if got := c.SQL(`SELECT DISTINCT substr(id, 18) FROM crumbs.tracking ORDER BY 1`); !slices.Equal(got, want) {
		t.Errorf("stored %q, want %q", got, want)
	}
}

func TestAnInboxFolderOwnsItsFilesOnlyIfItIsAKnownID(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("old.jsonl", clitest.Day("Stored-1", 9, 3)))
	run := []string{"run", "--inbox", "inbox", "--settle", "0s", "--roster", c.Write("roster.csv", []byte("id\nlisted\n")), "--employee-pattern", "E-[0-9]+|X"}
	c.Expect(0, run...)
	for _, folder := range []string{"stored-1", "listed", "E-7", "exports", "New folder", "E-7 old", "Xmas", "uploads/E-8"} {
		c.WriteGPX("inbox/"+folder+"/a.gpx", walk()...)
	}
	c.Expect(3, run...).Says(t, "not a known employee id", "--employee-pattern", "exports/a.gpx")
	wantEmployees(t, c, "E-7", "Stored-1", "listed")
	c.Expect(2, "run", "--inbox", "inbox", "--employee-pattern", "a)|(b")
}

func TestAnOwnerThatLostItsZerosIsRejected(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("phone.jsonl", clitest.Day("00417", 9, 3)))
	file := c.WriteGPX("a.gpx", walk()...)
	for _, more := range [][]string{nil, {"--dry-run"}, {"--roster", c.Write("one.csv", []byte("id\n417\n"))}} {
		problems := c.Import(3, append([]string{file, "--employee", "417"}, more...)...).Problems
		if len(problems) != 1 || !strings.Contains(problems[0].Cause, "be 417, but 00417") {
			t.Errorf("%q: %+v", more, problems)
		}
	}
	wantEmployees(t, c, "00417")
	c.Import(0, file, "--employee", "417", "--roster", c.Write("both.csv", []byte("id\n417\n00417\n")))
	wantEmployees(t, c, "00417", "417")
}

func TestAPhonesSpellingWinsWhicheverFileIsReadFirst(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Env = []string{"GOMAXPROCS=1"}
	c.WriteGPX("in/417/a.gpx", walk()...)
	c.WriteGPX("in/418/a.gpx", walk()...)
	c.WriteJSON("in/phones/a.jsonl", clitest.Day("00417", 9, 3))
	for _, more := range [][]string{{"--dry-run"}, nil} {
		got := c.Import(3, append([]string{"in", "--employee-from-folder"}, more...)...)
		if len(got.Problems) != 1 || !strings.Contains(got.Problems[0].Cause, "be 417, but 00417") ||
			got.Files.Total != 3 || got.Files.Outcomes["imported"] != 2 || got.Points.Outcomes["in-rejected-input"] != int64(len(walk())) {
			t.Errorf("%q: %+v", more, got)
		}
	}
	wantEmployees(t, c, "00417", "418")
}

func TestALargeImportNamesASpellingThatCameTooLate(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Env = []string{"GOMAXPROCS=1"}
	c.WriteGPX("in/417/a.gpx", walk()...)
	for i := range 1000 {
		c.WriteGPX(fmt.Sprintf("in/418/%d.gpx", i), walk()...)
	}
	c.WriteJSON("in/phones/a.jsonl", clitest.Day("00417", 9, 3))
	if got := c.Import(3, "in", "--employee-from-folder", "--dry-run").Problems; len(got) != 1 || !strings.Contains(got[0].Cause, "filed GPX under 417") {
		t.Errorf("%+v", got)
	}
}

func TestLostZerosDoNotBringAnErasedEmployeeBack(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	c.Import(0, c.WriteJSON("phone.jsonl", clitest.Day("E-00417", 9, 3)))
	c.Expect(0, "erase", "E-00417", "--yes")
	file := c.WriteGPX("a.gpx", walk()...)
	c.Expect(3, "import", file, "--employee", "e-417").Says(t, "who was erased")
	c.Import(0, file, "--employee", "E-4170")
	wantEmployees(t, c, "E-4170")
}

func TestDocumentsOfAnotherEmployeeThanTheFlagAreRejected(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	phone := c.WritePhone("p.cblite2", clitest.Day("E-1", 3, 5), clitest.Day("E-2", 3, 7))
	got := c.Import(3, phone, "--employee", "e-1")
	if got.Documents.Outcomes["owners-disagree"] != 1 || got.Points.Outcomes["in-rejected-input"] != 7 {
		t.Errorf("%+v", got)
	}
	wantEmployees(t, c, "E-1")
	c.Import(0, phone)
	c.Import(3, phone, "--employee", "E-1") // although both documents are cached by now
}
