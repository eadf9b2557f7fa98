// Package zones finds time zones by name and by position. Its borders are those
// that ringsaturn/tzf ships: timezone-boundary-builder's, drawn from
// OpenStreetMap (© OpenStreetMap contributors, ODbL).
package zones

import (
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/tidwall/geojson/geometry"
)

// A position counts as the centre of its square on a grid of about 14 m, which
// is far finer than the borders are drawn. So every answer can be remembered.
const squaresPerDegree = 1 << 13

// cellShifts are the sizes of cell that At tries, as powers of two of a square:
// about 28 km, 1.7 km, 110 m, and the square itself.
var cellShifts = [...]uint64{11, 7, 3, 0}

// cache holds a cell's key above its answer. A newer cell displaces an older one.
var cache [1 << cacheBits]atomic.Uint64

const (
	cacheBits  = 16
	answerBits = 16
)

// answer is an index of atlas.zones, or split.
type answer uint16

// split says that a cell is not wholly in one zone.
const split answer = math.MaxUint16

var errNoPosition = errors.New("the position is out of range, so it has no time zone")

// At gives the zone of a position, at sea too. It is safe for concurrent use.
func At(lat, lon float64) (*time.Location, error) {
	if inRange := math.Abs(lat) <= 90 && math.Abs(lon) <= 180; !inRange {
		return nil, errNoPosition
	}
	world, err := loadAtlas()
	if err != nil {
		return nil, err
	}
	x, y := square(lon, 180), square(lat, 90)
	found := split
	for i := 0; found == split; i++ {
		shift := cellShifts[i]
		found = world.remembered(cell{x >> shift, y >> shift, shift})
	}
	return world.zones[found]()
}

func square(degrees float64, limit int64) uint64 {
	return uint64(min(int64((degrees+float64(limit))*squaresPerDegree), 2*limit*squaresPerDegree-1))
}

// cell is a block of squares, counted from the south-west.
type cell struct{ x, y, shift uint64 }

// key has 48 bits and is never 0.
func (c cell) key() uint64 { return (c.shift+1)<<44 | c.x<<22 | c.y }

func (c cell) bounds() geometry.Rect {
	side := float64(uint64(1)<<c.shift) / squaresPerDegree
	corner := geometry.Point{X: float64(c.x)*side - 180, Y: float64(c.y)*side - 90}
	return geometry.Rect{Min: corner, Max: corner.Move(side, side)}
}

func (a *atlas) remembered(c cell) answer {
	const spread = 0x9e3779b97f4a7c15
	key := c.key()
	slot := &cache[key*spread>>(64-cacheBits)]
	if entry := slot.Load(); entry>>answerBits == key {
		return answer(entry & math.MaxUint16)
	}
	var found answer
	if c.shift == 0 {
		found = a.nearest(c.bounds().Center())
	} else {
		found = a.covering(c.bounds())
	}
	slot.Store(key<<answerBits | uint64(found))
	return found
}
