package sample

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"testing"
	"time"

	"crumbs/importers/gpx"
	"crumbs/importers/jsondoc"
	"crumbs/model/day"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func zoneNamed(t *testing.T, name string) *time.Location {
	t.Helper()
	zone, err := time.LoadLocation(name)
	check(t, err)
	return zone
}

func metresApart(a, b day.Point) float64 {
	return metresInDegree * math.Hypot(a.Lat-b.Lat, (a.Lon-b.Lon)*math.Cos(a.Lat*math.Pi/180))
}

func TestAFullDayIsCanonicalAndStaysWithinItsDateAndCity(t *testing.T) {
	for name, city := range cities {
		zone := zoneNamed(t, name)
		// The first two have 23 hours in America and in Europe.
		for seed, text := range []string{"2027-03-14", "2027-03-28", "2027-11-07", "2027-12-31"} {
			date, _ := day.ParseDate(text)
			doc := Day(uint64(seed), day.ID{Date: date, Employee: "Ops/West " + name}, day.MaxPoints, zone)
			for i, p := range doc.Points {
				if day.DateOf(time.Unix(p.Time, 0), zone) != date || metresApart(p, day.Point{Lat: city.lat, Lon: city.lon}) > 25_000 {
					t.Fatalf("%s: point %d is off its day or far from its city", doc.ID, i)
				}
				if i > 0 && (p.Time <= doc.Points[i-1].Time || metresApart(p, doc.Points[i-1]) < 101) {
					t.Fatalf("%s: a phone would not have stored point %d", doc.ID, i)
				}
			}
			export, err := jsondoc.Parse(doc.AppendJSON(nil))
			check(t, err)
			back, err := day.FromStored(export)
			if err != nil || len(doc.Points) != day.MaxPoints || !reflect.DeepEqual(back, doc) {
				t.Errorf("%s is not canonical: %v", doc.ID, err)
			}
		}
	}
}

func TestADayDependsOnSeedAndIDAndGrowsAtItsEnd(t *testing.T) {
	id := day.ID{Date: 20_000, Employee: "DEMO-01"}
	short := Day(1, id, 100, time.UTC).Points
	if !slices.Equal(short, Day(1, id, 900, time.UTC).Points[:100]) {
		t.Error("fewer points are no prefix of more")
	}
	otherID := day.ID{Date: id.Date, Employee: "DEMO-02"}
	if slices.Equal(short, Day(2, id, 100, time.UTC).Points) || slices.Equal(short, Day(1, otherID, 100, time.UTC).Points) {
		t.Error("another seed or employee gives the same route")
	}
}

func TestGPXHasAFixEachSecondWithDrivesAndStops(t *testing.T) {
	const seconds = 8 * 3600
	start := time.Date(2027, 5, 1, 8, 0, 0, 0, zoneNamed(t, "America/New_York"))
	var file bytes.Buffer
	check(t, WriteGPX(&file, 7, start, seconds, start.Location()))
	if size := file.Len() / seconds; size < 102 || size > 106 {
		t.Errorf("%d bytes a fix", size)
	}
	var fixes []day.Point
	_, err := gpx.Read(&file, func(fix *day.Fix) { fixes = append(fixes, fix.Point) })
	check(t, err)
	if len(fixes) != seconds || fixes[0].Time != start.Unix() || fixes[seconds-1].Time != start.Unix()+seconds-1 {
		t.Fatalf("%d fixes, or not at the right times", len(fixes))
	}
	stoppedMinutes := 0
	for minute := range slices.Chunk(fixes, 60) {
		if metresApart(minute[0], minute[59]) < 10 {
			stoppedMinutes++
		}
	}
	if stoppedMinutes < 120 || stoppedMinutes > 400 {
		t.Errorf("stopped for %d of 480 minutes", stoppedMinutes)
	}
}
