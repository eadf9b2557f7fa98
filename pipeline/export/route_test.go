package export

import (
	"math"
	"testing"
	"time"

	"crumbs/model/day"
)

func TestTheScaleIsTrueInBothDirectionsAndAcrossTheAntimeridian(t *testing.T) {
	// At 60° north, both legs are 2.2 km long.
	east := []day.Point{{Time: 0, Lat: 60, Lon: 179.98}, {Time: 60, Lat: 60, Lon: -179.98}}
	north := []day.Point{{Time: 0, Lat: 60, Lon: 10}, {Time: 60, Lat: 60.02, Lon: 10}}
	for _, points := range [][]day.Point{east, north} {
		r := drawRoute(points, time.UTC)
		scale := map[string]float64{"500\u00a0m": 500, "1\u00a0km": 1000}[r.Scale.Text]
		drawn := math.Hypot(float64(r.End.X-r.Start.X), float64(r.End.Y-r.Start.Y)) / float64(r.Scale.Width) * scale
		if math.Abs(drawn-2224) > 30 || math.Abs(r.Metres-2224) > 1 || r.End.X < r.Start.X || r.End.Y > r.Start.Y {
			t.Errorf("drawn as %.0f m: %+v", drawn, r)
		}
	}
}

func TestStopsGapsAndStraysAreToldApart(t *testing.T) {
	var points []day.Point
	for i, second := range []int64{0, 60, 120, 1200, 1260, 1320, 1380} {
		points = append(points, day.Point{Time: second, Lat: 50 + float64(i)/500, Lon: 8})
	}
	points[5].Lon = 100
	r := drawRoute(append(points, day.Point{Time: 5000, Lat: 50.1, Lon: 8}), time.FixedZone("", 3600))
	if len(r.Stops) != 1 || r.Gaps == "" || r.Strays != 1 || r.Labels[0].Text != "01:00" || r.Labels[1].Text != "02:23" || r.Metres > 11_200 {
		t.Errorf("got %+v", r)
	}
}
