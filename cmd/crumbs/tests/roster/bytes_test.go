package roster_test

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

// onDisk reports whether any file of the private database has the bytes.
func onDisk(c *clitest.Crumbs, needle []byte) (found bool) {
	c.T.Helper()
	err := filepath.WalkDir(c.DataDir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			content, _ := os.ReadFile(path) // the server may have removed it
			found = found || bytes.Contains(content, needle)
		}
		return nil
	})
	if err != nil {
		c.T.Fatal(err)
	}
	return found
}

// The latitudes below can be told on disk: as text, as JSONB's groups of four digits, and as merge_state's floats.
func latitudeOnDisk(c *clitest.Crumbs, lat float64, text string, groups ...uint16) bool {
	var numeric []byte
	for _, group := range groups {
		numeric = binary.LittleEndian.AppendUint16(numeric, group)
	}
	return onDisk(c, []byte(text)) || onDisk(c, numeric) || onDisk(c, binary.LittleEndian.AppendUint64(nil, math.Float64bits(lat)))
}

func TestForbiddenPointsLeaveNoBytes(t *testing.T) {
	t.Parallel()
	const firstLat, hiddenLat, refusedLat = 50.123456789012, 50.123456781234, 50.987654321098
	c := migrated(clitest.Private(t))
	first := func() bool { return latitudeOnDisk(c, firstLat, "50.123456789012", 1234, 5678, 9012) }
	hidden := func() bool { return latitudeOnDisk(c, hiddenLat, "50.123456781234", 1234, 5678, 1234) }
	work := at(2, 10*hour, 50.3)
	c.Import(0, c.WriteJSON("a.jsonl", document("E-1", 2, at(2, 2*hour, firstLat), work)),
		c.WriteGPX("a.gpx", at(2, 3*hour, hiddenLat)), "--employee", "E-1")
	c.Expect(0, "hold", "add", "E-1", "--case", "K")
	want(t, "under a hold", setPolicy(c, "--hours", daytime).Removed, "{0 0 0 2 1}")
	c.Import(0, c.WriteJSON("b.jsonl", document("E-1", 3, at(3, 2*hour, refusedLat))))
	if latitudeOnDisk(c, refusedLat, "50.987654321098", 9876, 5432, 1098) {
		t.Error("a hold let an off-duty point reach the disk")
	}
	c.Expect(0, "purge")
	c.Expect(0, "verify").Says(t, "A hold has kept points")
	if !first() || !hidden() {
		t.Fatal("the held points cannot be found")
	}
	c.Expect(0, "hold", "release", "--case", "K").Says(t, "the points of 1 day")
	c.Expect(0, "verify")
	c.Expect(0, "purge").Says(t, "the points of 1 day")
	wantPoints(c, map[string][]day.Point{"E-1": {work}})
	if first() || hidden() {
		t.Errorf("still on disk: the first point %t, the hidden one %t", first(), hidden())
	}
	c.Expect(0, "verify")
}

func TestReplacedAndErasedEntriesLeaveNoBytes(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.Private(t))
	const leaver = "GONE-4417,OLD-4417,,,,2020-01-31,,,gone@example.com\n"
	load(c, leaver+"E-1,,,,,,47.11223344,8.5,before@example.com\n")
	if !onDisk(c, []byte("47.11223344")) {
		t.Fatal("the home cannot be found")
	}
	load(c, leaver+"E-1,,,,,,47.5,8.5,after@example.com\n")
	if onDisk(c, []byte("47.11223344")) || onDisk(c, []byte("before@example")) {
		t.Error("the replaced entry is still on disk")
	}
	c.Expect(0, "erase", "old-4417", "E-1", "--yes").Says(t, "complete", "goes too", "stays")
	want(t, "the roster", rosterIDs(c), "[E-1 listed]")
	c.Expect(0, "roster", "load", c.Write("again.csv", []byte(header+leaver+"E-1,,,,,,47.6,8.5,\n")), "--yes").Says(t, "Leavers who were erased")
	for _, text := range []string{"GONE-4417", "OLD-4417", "gone@example"} {
		if onDisk(c, []byte(text)) {
			t.Errorf("%s is still on disk", text)
		}
	}
	c.Expect(0, "verify")
}

func TestRemovedPointsBecomeOverdueAndNoLaterHoldKeepsTheirBytes(t *testing.T) {
	t.Parallel()
	c := migrated(clitest.PrivateWithClock(t))
	stored := func() bool { return latitudeOnDisk(c, 50.123456789012, "50.123456789012", 1234, 5678, 9012) }
	c.Import(0, c.WriteJSON("a.jsonl", document("E-1", 2, at(2, 2*hour, 50.123456789012), at(2, 10*hour, 50.3))))
	setPolicy(c, "--hours", daytime)
	c.Expect(0, "hold", "add", "--everyone", "--case", "K")
	c.Clock.SetOffset(26 * time.Hour)
	want(t, "overdue", clitest.JSON[struct{ Overdue map[string]int }](c, 4, "status").Overdue, "map[forbidden-points:1]")
	before := stored()
	c.Expect(0, "purge")
	want(t, "on disk before and after the purge", []bool{before, stored()}, "[true false]")
	c.Expect(0, "status")
	c.Expect(4, "report")
}
