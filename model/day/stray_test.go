package day_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"crumbs/model/day"
	"crumbs/model/zones"
)

func byPosition() *day.Settings {
	settings := settingsIn("UTC")
	settings.Zones = day.Zones{Of: func(string) *time.Location { return nil }, At: zones.At}
	return settings
}

// journey gives a fix a minute from 20:00 UTC on monday: I in Iowa, H in Hong Kong, S in
// Sydney. A dash is an hour without a fix.
func journey(route string) (fixes []day.Point) {
	places := map[rune]day.Point{'I': {Lat: 41.5, Lon: -93.6}, 'H': {Lat: 22.3, Lon: 114.1}, 'S': {Lat: -33.9, Lon: 151}}
	second := noon + 8*3600
	for i, step := range route {
		if step == '-' {
			second += 3600
			continue
		}
		fixes = append(fixes, day.Point{Time: second, Lat: places[step].Lat + float64(i)/500, Lon: places[step].Lon})
		second += 60
	}
	return fixes
}

func TestAStrayFixTakesItsNeighboursZone(t *testing.T) {
	iowa, hongKong := must(zones.Load("America/Chicago")), must(zones.Load("Asia/Hong_Kong"))
	night, twenty := strings.Repeat("-", 18), func(place string) string { return strings.Repeat(place, 20) }
	for route, want := range map[string]string{
		"IIIIHIIIII":                      "14: 10 in Iowa",
		"HIIII":                           "14: 5 in Iowa",
		"IIIIH":                           "14: 5 in Iowa",
		"HHSIIIIHIHISII":                  "14: 14 in Iowa",
		"I-H-I":                           "14: 3 in Iowa",
		twenty("I") + twenty("H") + "III": "14: 43 in Iowa",
		"III" + night + "HIII":            "14: 3 in Iowa, 15: 4 in Iowa",
		// These are flights.
		"III" + night + "HHH":                   "14: 3 in Iowa, 15: 3 in Hong Kong",
		"III" + night + "H":                     "14: 3 in Iowa, 15: 1 in Hong Kong",
		twenty("I") + "--------I" + twenty("H"): "14: 21 in Iowa, 15: 20 in Hong Kong",
	} {
		parts, _ := replay(t, byPosition(), journey(route)...)
		var got []string
		for _, part := range parts {
			date := part.ID.Date
			place := map[int64]string{date.Expiry(30, iowa): "Iowa", date.Expiry(30, hongKong): "Hong Kong"}[part.ExpiresAt]
			got = append(got, fmt.Sprintf("%d: %d in %s", date.UTC().Day(), part.Len(), place))
		}
		if strings.Join(got, ", ") != want {
			t.Errorf("%s: got %q, want %q", route, got, want)
		}
	}
}

func TestAStrayFirstPointDoesNotSetADocumentsExpiry(t *testing.T) {
	doc := deviceDay(journey("HIIII")...)
	text := strings.Replace(string(doc.AppendExport(nil)), fmt.Sprintf(`"expiresAt":%d,`, doc.ExpiresAt), "", 1)
	part := readJSON(t, byPosition(), []byte(text)).Part
	if want := monday.Expiry(30, must(zones.Load("America/Chicago"))); part.ExpiresAt != want || part.Len() != 5 {
		t.Errorf("%d points expire at %d, want %d", part.Len(), part.ExpiresAt, want)
	}
}

func TestWhichDatesLookRolledOver(t *testing.T) {
	for text, want := range map[string]bool{"2007-04-30": true, "2006-11-01": true, "2007-06-01": false, "2005-01-01": false, "2026-12-14": false} {
		if settingsIn("UTC").LooksRolledOver(date(text)) != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}
