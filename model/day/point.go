package day

import (
	"cmp"
	"math"
	"slices"
)

// MaxPoints is the most that a day document holds.
const MaxPoints = 4000

const (
	earthRadiusM    = 6_371_000
	radiansInDegree = math.Pi / 180
)

// Point is where a device was in one unix second.
type Point struct {
	Time     int64
	Lat, Lon float64
}

// inRange is false for NaN too.
func (p Point) inRange() bool { return math.Abs(p.Lat) <= 90 && math.Abs(p.Lon) <= 180 }

// withoutNegativeZero gives the point as it will come back from JSONB, whose
// numbers have one zero.
func (p Point) withoutNegativeZero() Point {
	if p.Lat == 0 {
		p.Lat = 0
	}
	if p.Lon == 0 {
		p.Lon = 0
	}
	return p
}

// anchor is a point to measure many others from.
type anchor struct {
	Point
	cosLat float64
}

func anchorAt(p Point) anchor { return anchor{p, math.Cos(p.Lat * radiansInDegree)} }

// leftFor reports whether the haversine distance to p is at least thresholdM.
func (a *anchor) leftFor(p Point, thresholdM float64) bool {
	dLat, dLon := (p.Lat-a.Lat)*radiansInDegree, (p.Lon-a.Lon)*radiansInDegree
	// No path is shorter than the great circle, so a straight line on the map,
	// stretched to its widest, settles most fixes without a sine.
	widest, limit := a.cosLat+math.Abs(dLat), thresholdM*(1.0/earthRadiusM)
	if dLat*dLat+widest*widest*dLon*dLon < 0.999*limit*limit {
		return false
	}
	sinLat, sinLon := math.Sin(dLat/2), math.Sin(dLon/2)
	h := sinLat*sinLat + a.cosLat*math.Cos(p.Lat*radiansInDegree)*sinLon*sinLon
	return 2*earthRadiusM*math.Asin(math.Sqrt(min(h, 1))) >= thresholdM
}

func moved(from, to Point, thresholdM float64) bool {
	a := anchorAt(from)
	return a.leftFor(to, thresholdM)
}

func comparePoints(a, b Point) int {
	if a.Time != b.Time {
		return cmp.Compare(a.Time, b.Time)
	}
	return cmp.Or(cmp.Compare(a.Lat, b.Lat), cmp.Compare(a.Lon, b.Lon))
}

// oneASecond sorts points in place and keeps the smallest of each second.
func oneASecond(points []Point) []Point {
	slices.SortFunc(points, comparePoints)
	return slices.CompactFunc(points, func(a, b Point) bool { return a.Time == b.Time })
}

// findSecond searches points that are in time order.
func findSecond(points []Point, second int64) (int, bool) {
	return slices.BinarySearchFunc(points, second, func(p Point, t int64) int { return cmp.Compare(p.Time, t) })
}
