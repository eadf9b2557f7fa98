package imports_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"crumbs/cmd/crumbs/clitest"
	"crumbs/model/day"
)

func trackPoints(points []day.Point) (text string) {
	for _, p := range points {
		text += fmt.Sprintf(`<trkpt lat="%v" lon="%v"><time>%s</time></trkpt>`, p.Lat, p.Lon, time.Unix(p.Time, 0).UTC().Format(time.RFC3339))
	}
	return text
}

func TestADamagedFileGivesItsWholePointsAndIsNamed(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	points := drive(2, 12, 10, 40, 10)
	body := trackPoints(points[:4]) + `<trkpt lat="1" lon="1">` + strings.Repeat("|~", 100) + `<time>2020-01-01T00:00:00Z</time></trkpt>` + trackPoints(points[4:])

	got := c.Import(3, c.Write("one.gpx", []byte(`<gpx creator="a"><trk><name>van</name>`+body+`</trk></gpx>`)), "--employee", "A")
	wantCounts(t, "files", got.Files.Outcomes, counts{"damaged": 1})
	wantCounts(t, "points", got.Points.Outcomes, counts{"stored": 10})

	// In a fleet's export, the damage may hide the start of another van's track.
	roster := c.Write("r.csv", []byte("employee,device\nB,van\n"))
	got = c.Import(3, c.Write("fleet.gpx", []byte(`<gpx creator="Traccar"><trk><name>van</name>`+body+`</trk></gpx>`)), "--roster", roster)
	wantCounts(t, "files", got.Files.Outcomes, counts{"damaged": 1})
	wantCounts(t, "points", got.Points.Outcomes, counts{"stored": 4, "in-rejected-input": 6})
}

func TestDevicesWithLongNamesStayApart(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	name := strings.Repeat("v", 600)
	track := func(number string) string {
		return "<trk><name>" + name + number + "</name>" + trackPoints(drive(2, 12, 3, 40, 10)) + "</trk>"
	}
	file := c.Write("fleet.gpx", []byte(`<gpx creator="Traccar">`+track("1")+track("2")+`</gpx>`))
	wantCounts(t, "files", c.Import(3, file, "--employee", "A").Files.Outcomes, counts{"no-owner": 1})
	c.Import(0, file, "--roster", c.Write("r.csv", []byte("employee,device\nA,"+name+"1\nB,"+name+"2\n")))
	if a, b := get(c, "A", "--all"), get(c, "B", "--all"); len(a) != 1 || len(b) != 1 {
		t.Errorf("got %v and %v", a, b)
	}
}

func TestARolledOverClockIsNamedUnlessAHoldCoversTheDay(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	file := c.WriteGPX("a.gpx", drive(3+day.RolloverDays, 12, 3, 40, 10)...)
	got := c.Import(3, file, "--employee", "A")
	wantCounts(t, "files", got.Files.Outcomes, counts{"wrong-clock": 1})
	wantCounts(t, "points", got.Points.Outcomes, counts{"in-rejected-input": 3})

	c.Expect(0, "hold", "add", "--everyone", "--case", "C-1")
	wantCounts(t, "held", c.Import(0, file, "--employee", "A").Points.Outcomes, counts{"stored": 3})
}

func TestATrailOfWaypointsIsNamed(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	file := c.Write("a.gpx", []byte("<gpx>"+strings.ReplaceAll(trackPoints(drive(2, 12, 10, 40, 10)), "trkpt", "wpt")+"</gpx>"))
	c.Expect(3, "import", file, "--employee", "A").Says(t, "10 timed waypoints", "trk=wpt")
}

func TestAQuietFeedIsNoErrorAndAnErrorReplyIsNoFeed(t *testing.T) {
	t.Parallel()
	c := clitest.External(t)
	for _, quiet := range []string{
		"{\"results\":[\n],\n\"last_seq\":\"7\"}\n",
		`{"results":[{"seq":1,"id":"_user/reader","changes":[]}],"last_seq":"1"}`,
		`{"rows":[],"total_rows":0,"update_seq":7}`,
	} {
		wantCounts(t, quiet, c.Import(0, c.Write("quiet.json", []byte(quiet))).Files.Outcomes, counts{"imported": 1})
	}
	c.Write("night/changes", []byte(`{"error":"Unauthorized","reason":"Login required"}`))
	c.Expect(3, "import", "night").Says(t, "error reply", "password")
}
