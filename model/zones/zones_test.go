package zones

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/ringsaturn/tzf"
	borders "github.com/ringsaturn/tzf-rel-lite"
	pb "github.com/ringsaturn/tzf/gen/go/tzf/v1"
	"github.com/tidwall/geojson/geometry"
	"google.golang.org/protobuf/proto"
)

func nameAt(tb testing.TB, lat, lon float64) string {
	tb.Helper()
	zone, err := At(lat, lon)
	if err != nil {
		tb.Fatal(err)
	}
	return zone.String()
}

func theAtlas(t *testing.T) *atlas {
	t.Helper()
	world, err := loadAtlas()
	if err != nil {
		t.Fatal(err)
	}
	return world
}

func TestKnownPlaces(t *testing.T) {
	for _, place := range []struct {
		what     string
		lat, lon float64
		want     string
	}{
		{"Chicago", 41.88, -87.63, "America/Chicago"},
		{"El Paso, by the border", 31.76, -106.487, "America/Denver"},
		{"Ciudad Juárez, across it", 31.74, -106.485, "America/Ciudad_Juarez"},
		{"Hopi land inside Navajo land", 35.87, -110.62, "America/Phoenix"},
		{"Büsingen, an exclave", 47.70, 8.69, "Europe/Busingen"},
		{"Kathmandu", 27.7, 85.3, "Asia/Kathmandu"},
		{"the Atlantic", 30, -45, "Etc/GMT+3"},
		{"the date line from the west", 20, 180, "Etc/GMT-12"},
		{"the date line from the east", 20, -180, "Etc/GMT+12"},
		{"the South Pole", -90, 170, "Antarctica/McMurdo"},
		{"the North Pole", 90, 0, "Etc/GMT"},
	} {
		if got := nameAt(t, place.lat, place.lon); got != place.want {
			t.Errorf("%s is in %s, want %s", place.what, got, place.want)
		}
	}
}

func TestNoPositionHasNoZone(t *testing.T) {
	for _, at := range [][2]float64{{91, 0}, {0, -180.1}, {math.NaN(), 0}, {0, math.Inf(1)}} {
		if zone, err := At(at[0], at[1]); err == nil {
			t.Errorf("At(%v) = %v", at, zone)
		}
	}
}

func TestEveryZoneOfTheAtlasLoads(t *testing.T) {
	world := theAtlas(t)
	for name, index := range world.byName {
		byName, _ := Load(name)
		if zone, err := world.zones[index](); err != nil || zone != byName || zone.String() != name {
			t.Errorf("%s: got %v, %v", name, zone, err)
		}
	}
}

// nearBorders gives centres of squares from 10 m to 30 km off the polygons' corners.
func nearBorders(world *atlas, count int) (points []geometry.Point) {
	random := rand.New(rand.NewPCG(1, 2))
	for len(points) < count {
		ring := world.polygons[random.IntN(len(world.polygons))].shape().Exterior
		reach := math.Pow(10, -4+3.5*random.Float64())
		at := ring.PointAt(random.IntN(ring.NumPoints())).Move(reach*random.NormFloat64(), reach*random.NormFloat64())
		if math.Abs(at.X) <= 180 && math.Abs(at.Y) <= 90 {
			points = append(points, cell{square(at.X, 180), square(at.Y, 90), 0}.bounds().Center())
		}
	}
	return points
}

func TestAgreesWithTzfNearBorders(t *testing.T) {
	var packed pb.CompressedTimezones
	if err := proto.Unmarshal(borders.LiteCompressData, &packed); err != nil {
		t.Fatal(err)
	}
	finder, err := tzf.NewFinderFromCompressed(&packed, tzf.SetDropPBTZ)
	if err != nil {
		t.Fatal(err)
	}
	around := func(at geometry.Point, step float64) (names []string) {
		for _, d := range [][2]float64{{0, 0}, {1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
			names = append(names, finder.GetTimezoneName(at.X+d[0]*step, at.Y+d[1]*step))
		}
		return names
	}
	for _, at := range nearBorders(theAtlas(t), 20_000) {
		got, want := nameAt(t, at.Y, at.X), finder.GetTimezoneName(at.X, at.Y)
		// tzf rounds its corners to float32, which moves a border by up to a metre.
		agrees := got == want || slices.Contains(around(at, 2e-5), got)
		for step := 1.0 / squaresPerDegree; !agrees && step < 0.1 && slices.Contains(around(at, 2e-5), ""); step *= 2 {
			agrees = slices.Contains(around(at, step), got)
		}
		if !agrees {
			t.Errorf("%v is in %s, but tzf says %q", at, got, want)
		}
	}
}

func TestCacheNeverChangesAnAnswer(t *testing.T) {
	world := theAtlas(t)
	points := nearBorders(world, 10_000)
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			for _, at := range points {
				want, _ := world.zones[world.nearest(at)]()
				if got, err := At(at.Y, at.X); err != nil || got != want {
					t.Errorf("%v is in %v (%v), want %v", at, got, err, want)
				}
			}
		})
	}
	group.Wait()
}

// BenchmarkTrails looks up 100 trails of 8 h at 1 Hz with an empty cache.
func BenchmarkTrails(b *testing.B) {
	for name, start := range map[string][2]float64{"inland": {41.88, -87.63}, "on a border": {31.75, -106.486}} {
		b.Run(name, func(b *testing.B) {
			random := rand.New(rand.NewPCG(1, 2))
			for b.Loop() {
				clear(cache[:])
				for range 100 {
					lat, lon, north, east := start[0], start[1], 0.0, 0.0
					for second := range 8 * 3600 {
						if second%60 == 0 {
							north, east = 1e-4*random.NormFloat64(), 1e-4*random.NormFloat64()
						}
						lat, lon = lat+north, lon+east
						if _, err := At(lat, lon); err != nil {
							b.Fatal(err)
						}
					}
				}
			}
		})
	}
}
