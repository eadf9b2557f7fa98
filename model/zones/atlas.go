package zones

import (
	"fmt"
	"math"
	"sync"
	"time"

	borders "github.com/ringsaturn/tzf-rel-lite"
	pb "github.com/ringsaturn/tzf/gen/go/tzf/v1"
	"github.com/tidwall/geojson/geometry"
	"github.com/twpayne/go-polyline"
	"google.golang.org/protobuf/proto"
)

// atlas holds tzf's polygons still packed, and unpacks only those that a look-up
// comes near. tzf's own finders unpack the whole world first, or answer from
// tiles that overlook enclaves.
type atlas struct {
	zones    []func() (*time.Location, error)
	byName   map[string]answer
	polygons []polygon // where two overlap, the first counts, as in tzf
}

type polygon struct {
	bounds geometry.Rect
	zone   answer
	shape  func() *geometry.Poly
}

var loadAtlas = sync.OnceValues(func() (*atlas, error) {
	var packed pb.CompressedTimezones
	if err := proto.Unmarshal(borders.LiteCompressData, &packed); err != nil {
		return nil, fmt.Errorf("read the time zone borders: %w", err)
	}
	world := &atlas{byName: map[string]answer{}}
	for _, zone := range packed.GetTimezones() {
		name, index := zone.GetName(), answer(len(world.zones))
		world.byName[name] = index
		world.zones = append(world.zones, sync.OnceValues(func() (*time.Location, error) { return Load(name) }))
		for _, rings := range zone.GetData() {
			shape := sync.OnceValue(func() *geometry.Poly { return unpack(rings) })
			world.polygons = append(world.polygons, polygon{boundsOf(rings.GetPoints()), index, shape})
		}
	}
	return world, nil
})

// walk visits the corners of a ring, which is packed as a polyline of
// longitudes and latitudes.
func walk(ring []byte, visit func(geometry.Point)) {
	const unitsPerDegree = 1e5
	var x, y int
	for len(ring) > 0 {
		dx, rest, _ := polyline.DecodeInt(ring)
		dy, rest, err := polyline.DecodeInt(rest)
		if err != nil {
			return
		}
		x, y, ring = x+dx, y+dy, rest
		visit(geometry.Point{X: float64(x) / unitsPerDegree, Y: float64(y) / unitsPerDegree})
	}
}

func boundsOf(ring []byte) geometry.Rect {
	west, south, east, north := 180.0, 90.0, -180.0, -90.0
	walk(ring, func(p geometry.Point) {
		west, south, east, north = min(west, p.X), min(south, p.Y), max(east, p.X), max(north, p.Y)
	})
	return geometry.Rect{Min: geometry.Point{X: west, Y: south}, Max: geometry.Point{X: east, Y: north}}
}

func unpack(packed *pb.CompressedPolygon) *geometry.Poly {
	corners := func(ring *pb.CompressedPolygon) (points []geometry.Point) {
		walk(ring.GetPoints(), func(p geometry.Point) { points = append(points, p) })
		return points
	}
	holes := make([][]geometry.Point, len(packed.GetHoles()))
	for i, hole := range packed.GetHoles() {
		holes[i] = corners(hole)
	}
	return geometry.NewPoly(corners(packed), holes, nil)
}

// covering gives the zone that the whole of an area lies in, or split.
func (a *atlas) covering(area geometry.Rect) answer {
	for i := range a.polygons {
		p := &a.polygons[i]
		switch {
		case !p.bounds.IntersectsRect(area):
		case crosses(p.shape(), area):
			return split
		case p.shape().ContainsPoint(area.Center()):
			return p.zone
		}
	}
	return split
}

// crosses reports whether the polygon's border may pass through the area.
func crosses(shape *geometry.Poly, area geometry.Rect) (crossed bool) {
	// Search offers edges by their bounding boxes, which are vast for long slanting ones.
	centre, reach := area.Center(), area.Max.X-area.Min.X
	visit := func(edge geometry.Segment, _ int) bool {
		dx, dy := edge.B.X-edge.A.X, edge.B.Y-edge.A.Y
		crossed = crossed || math.Abs(dx*(centre.Y-edge.A.Y)-dy*(centre.X-edge.A.X)) <= reach*math.Hypot(dx, dy)
		return !crossed
	}
	shape.Exterior.Search(area, visit)
	for _, hole := range shape.Holes {
		hole.Search(area, visit)
	}
	return crossed
}

func (a *atlas) containing(at geometry.Point) (zone answer, ok bool) {
	for i := range a.polygons {
		if p := &a.polygons[i]; p.bounds.ContainsPoint(at) && p.shape().ContainsPoint(at) {
			return p.zone, true
		}
	}
	return 0, false
}

// nearest also serves the slivers that simplifying has left between polygons.
func (a *atlas) nearest(at geometry.Point) answer {
	if zone, ok := a.containing(at); ok {
		return zone
	}
	for step := 1.0 / squaresPerDegree; step < 1; step *= 2 {
		for _, near := range [...]geometry.Point{at.Move(step, 0), at.Move(-step, 0), at.Move(0, step), at.Move(0, -step)} {
			if zone, ok := a.containing(near); ok {
				return zone
			}
		}
	}
	return a.byName["Etc/UTC"]
}
