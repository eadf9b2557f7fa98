package formats

import (
	"strings"
	"testing"

	"crumbs/model/day"
)

func write(t *testing.T, format string, longitudes ...float64) string {
	t.Helper()
	doc := &day.Document{ID: day.ID{Employee: "E-1"}}
	for i, lon := range longitudes {
		doc.Points = append(doc.Points, day.Point{Time: int64(60 * i), Lat: float64(i), Lon: lon})
	}
	var out strings.Builder
	if err := ByName[format].NewWriter(&out).Write(&day.Row{Document: *doc}); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestGPXWritesTheAntimeridianAsWest(t *testing.T) {
	if got := write(t, "gpx", 180, 179.5); !strings.Contains(got, `lat="0" lon="-180"`) || !strings.Contains(got, `lon="179.5"`) {
		t.Error(got)
	}
}

func TestGeoJSONIsCutAtTheAntimeridian(t *testing.T) {
	for want, longitudes := range map[string][]float64{
		`"coordTimes":[]},"geometry":null`:                                                                  nil,
		`"Point","coordinates":[180,0]`:                                                                     {180},
		`"LineString","coordinates":[[-1,0],[1,1]]`:                                                         {-1, 1},
		`"LineString","coordinates":[[179,0],[180,1],[179,2]]`:                                              {179, -180, 179},
		`"LineString","coordinates":[[-180,0],[-179,1]]`:                                                    {180, -179},
		`"MultiLineString","coordinates":[[[179,0],[180,1]],[[-180,1],[-179,2]]]`:                           {179, 180, -179},
		`[[[-179,0],[-180,0.25]],[[180,0.25],[177,1],[180,1.75]],[[-180,1.75],[-179,2]]]`:                   {-179, 177, -179},
		`[["1970-01-01T00:00:00Z","1970-01-01T00:00:30Z"],["1970-01-01T00:00:30Z","1970-01-01T00:01:00Z"]]`: {179, -179},
	} {
		if got := write(t, "geojson", longitudes...); !strings.Contains(got, want) {
			t.Errorf("%v: got %s, want %s", longitudes, got, want)
		}
	}
}
