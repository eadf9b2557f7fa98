package day_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"crumbs/model/day"
	"crumbs/model/outcome"
)

func TestThePhonesRule(t *testing.T) {
	for _, c := range []struct {
		name        string
		fixes, want []day.Point
	}{
		{
			"distance counts from the last stored point",
			[]day.Point{north(noon, 0), north(noon+1, 60), north(noon+2, 99.99), north(noon+3, 100.01), north(noon+4, 150)},
			[]day.Point{north(noon, 0), north(noon+3, 100.01)},
		},
		{
			"the later fix of a second overwrites, however near",
			[]day.Point{north(noon, 500), north(noon, 499), north(noon+1, 300)},
			[]day.Point{north(noon, 499), north(noon+1, 300)},
		},
		{
			"file order only breaks ties",
			[]day.Point{north(noon+9, 900), north(noon, 7), north(noon+5, 500), north(noon, 3)},
			[]day.Point{north(noon, 3), north(noon+5, 500), north(noon+9, 900)},
		},
		{
			"the date line is no distance",
			[]day.Point{{Time: noon, Lat: 1, Lon: 179.9999}, {Time: noon + 1, Lat: 1, Lon: -179.9999}},
			[]day.Point{{Time: noon, Lat: 1, Lon: 179.9999}},
		},
	} {
		parts, dropped := replay(t, settingsIn("UTC"), c.fixes...)
		if got := parts[0].Row().Points; !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v", c.name, got)
		}
		if dropped.Total() != int64(len(c.fixes)-len(c.want)) {
			t.Errorf("%s: %d fixes counted as dropped", c.name, dropped.Total())
		}
	}
}

func TestTheCapKeepsTheStartOfTheDay(t *testing.T) {
	var fixes []day.Point
	for i := range int64(9000) {
		fixes = append(fixes, north(noon+i, float64(i)*150))
	}
	parts, dropped := replay(t, settingsIn("UTC"), append(fixes, north(noon+3999, 1))...)
	doc := parts[0].Row().Document
	if !slices.Equal(doc.Points, fixes[:day.MaxPoints]) || dropped[outcome.OverCap] != 5001 {
		t.Errorf("kept %d points and counted %d over the cap", len(doc.Points), dropped[outcome.OverCap])
	}
	if want := (day.Stamp{DT: noon + 3999, Ver: "gpx", By: "crumbs"}); doc.Updated != want || doc.Created.DT != noon {
		t.Errorf("stamps: %v, %v", doc.Created, doc.Updated)
	}
	checkSchema(t, doc)
}

func TestEachFixIsDatedInTheZoneOfItsPosition(t *testing.T) {
	west, east := must(time.LoadLocation("America/Chicago")), must(time.LoadLocation("America/New_York"))
	settings := settingsIn("UTC")
	settings.Zones = day.Zones{
		Of: func(string) *time.Location { return nil },
		At: func(_, lon float64) (*time.Location, error) {
			if lon < -87 {
				return west, nil
			}
			return east, nil
		},
	}
	late := instant("2026-12-15T05:30:00Z") // 23:30 in the west, 00:30 in the east
	parts, _ := replay(t, settings,
		day.Point{Time: late, Lat: 40, Lon: -87.1}, day.Point{Time: late + 60, Lat: 40, Lon: -86.9}, day.Point{Time: late + 120, Lat: 40, Lon: -87.2})
	if len(parts) != 2 || parts[0].ID.Date != monday || parts[0].Len() != 2 || parts[1].Len() != 1 {
		t.Fatalf("got %+v", parts)
	}
	if parts[0].ExpiresAt != monday.Expiry(30, west) || parts[1].ExpiresAt != (monday+1).Expiry(30, east) {
		t.Error("a day's expiry is not in the zone of its first fix")
	}
}

func TestUnusableFixes(t *testing.T) {
	settings := settingsIn("UTC")
	at := func(second int64, lat, lon, accuracy float64) day.Fix {
		return day.Fix{Point: day.Point{Time: second, Lat: lat, Lon: lon}, HasTime: true, AccuracyM: accuracy}
	}
	for i, c := range []struct {
		fix  day.Fix
		want outcome.Reason
	}{
		{at(noon, 0, 1, 100), outcome.None},
		{at(settings.Now+86400, -90, 180, 0), outcome.None},
		{day.Fix{Point: north(0, 0)}, outcome.NoTime},
		{at(noon, 0, 0, 0), outcome.BadPosition},
		{at(noon, math.NaN(), 1, 0), outcome.BadPosition},
		{at(noon, 1, 180.1, 0), outcome.BadPosition},
		{at(instant("1999-12-31T23:59:59Z"), 1, 1, 0), outcome.ImplausibleTime},
		{at(settings.Now+86401, 1, 1, 0), outcome.ImplausibleTime},
		{at(noon, 1, 1, 100.5), outcome.Inaccurate},
	} {
		if got := settings.Unusable(&c.fix); got != c.want {
			t.Errorf("fix %d: got %s, want %s", i, got, c.want)
		}
	}
}
