package export

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"crumbs/model/day"
)

// The drawing's size, in its own units. The strip at its foot is for the scale.
const (
	mapWidth, mapHeight = 360, 280
	marginX, marginY    = 44, 26
	scaleStrip          = 26
	labelWidth          = 42
	labelHeight         = 17
	mostLabels          = 10
)

const (
	metresInDegree = 111_195
	// A route is not drawn larger than this, or a parked van's jitter would fill the picture.
	leastSpanM = 400
	// A phone stores a point only after a move, so a long wait for a near one is a stop.
	pauseSeconds, nearM = 10 * 60, 1000
)

// route is one day's drawing.
type route struct {
	Line, Gaps string // SVG paths
	Start, End spot
	Stops      []spot
	Labels     []label
	Scale      struct {
		Width int
		Text  string
	}
	Metres float64
	Strays int
}

// spot is a place in the drawing.
type spot struct{ X, Y int }

// label is a time beside its spot.
type label struct {
	spot
	At     spot // the middle of the text
	Text   string
	Strong bool
}

// eastOf takes the short way, which may cross the 180th meridian.
func eastOf(from, to day.Point) float64 { return math.Remainder(to.Lon-from.Lon, 360) }

func cosLat(lat float64) float64 { return math.Cos(lat * math.Pi / 180) }

func metres(from, to day.Point) float64 {
	return metresInDegree * math.Hypot(to.Lat-from.Lat, eastOf(from, to)*cosLat((from.Lat+to.Lat)/2))
}

// drawRoute gives nil for a day without a point.
func drawRoute(all []day.Point, zone *time.Location) *route {
	points := day.WithoutStrays(all)
	if len(points) == 0 {
		return nil
	}
	spots, metresAUnit := project(points)
	r := &route{Start: spots[0], End: spots[len(spots)-1], Strays: len(all) - len(points)}
	r.setScale(metresAUnit)
	var (
		line, gaps strings.Builder
		stops      []int
	)
	fmt.Fprintf(&line, "M%d %d", r.Start.X, r.Start.Y)
	for i := 1; i < len(points); i++ {
		from, to, step := spots[i-1], spots[i], metres(points[i-1], points[i])
		paused := points[i].Time-points[i-1].Time >= pauseSeconds
		r.Metres += step
		if paused && step > nearM {
			fmt.Fprintf(&gaps, "M%d %dL%d %d", from.X, from.Y, to.X, to.Y)
			fmt.Fprintf(&line, "M%d %d", to.X, to.Y)
			continue
		}
		if paused {
			stops, r.Stops = append(stops, i-1), append(r.Stops, from)
		}
		if to != from {
			fmt.Fprintf(&line, "L%d %d", to.X, to.Y)
		}
	}
	r.Line, r.Gaps = line.String(), gaps.String()
	for n, i := range worthLabelling(points, stops) {
		text := time.Unix(points[i].Time, 0).In(zone).Format(clockLayout)
		r.addLabel(label{spot: spots[i], Text: text, Strong: n < 2}, spots)
	}
	return r
}

// project fits the points into the drawing, north up, with one scale for both directions.
func project(points []day.Point) (spots []spot, metresAUnit float64) {
	east, north := make([]float64, len(points)), make([]float64, len(points))
	for i, p := range points {
		east[i], north[i] = eastOf(points[0], p), p.Lat
	}
	west, south := slices.Min(east), slices.Min(north)
	wide, high := slices.Max(east)-west, slices.Max(north)-south
	squeeze := cosLat(south + high/2)
	const roomX, roomY = mapWidth - 2*marginX, mapHeight - scaleStrip - 2*marginY
	degreesAUnit := max(wide*squeeze/roomX, high/roomY, float64(leastSpanM)/metresInDegree/roomY)
	for i := range points {
		spots = append(spots, spot{
			X: int(math.Round(mapWidth/2 + (east[i]-west-wide/2)*squeeze/degreesAUnit)),
			Y: int(math.Round((mapHeight-scaleStrip)/2 - (north[i]-south-high/2)/degreesAUnit)),
		})
	}
	return spots, degreesAUnit * metresInDegree
}

// setScale takes the longest round distance that fits.
func (r *route) setScale(metresAUnit float64) {
	const longest = 110
	power := math.Pow(10, math.Floor(math.Log10(longest*metresAUnit)))
	for _, length := range []float64{power, 2 * power, 5 * power} {
		if length <= longest*metresAUnit {
			r.Scale.Width, r.Scale.Text = int(math.Round(length/metresAUnit)), distance(length)
		}
	}
}

// worthLabelling lists points, the most telling first: both ends, the longest
// stops, and then points that are spread evenly over the route.
func worthLabelling(points []day.Point, stops []int) []int {
	const mostStops = 5
	slices.SortStableFunc(stops, func(a, b int) int {
		return cmp.Compare(points[b+1].Time-points[b].Time, points[a+1].Time-points[a].Time)
	})
	last := len(points) - 1
	chosen := append([]int{0, last}, stops[:min(len(stops), mostStops)]...)
	for _, eighths := range []int{4, 2, 6, 1, 3, 5, 7} {
		chosen = append(chosen, last*eighths/8)
	}
	return chosen
}

// addLabel puts the text on the side where it hides least of the route, or leaves
// it out if there is no room.
func (r *route) addLabel(l label, route []spot) {
	const aside, above, apart = labelWidth/2 + 7, labelHeight/2 + 7, 34
	within := func(a, b spot, x, y int) bool { return max(a.X-b.X, b.X-a.X) < x && max(a.Y-b.Y, b.Y-a.Y) < y }
	if len(r.Labels) == mostLabels || slices.ContainsFunc(r.Labels, func(other label) bool {
		return other.Text == l.Text && other.spot == l.spot || !l.Strong && (other.Text == l.Text || within(other.spot, l.spot, apart, apart))
	}) {
		return
	}
	least := math.MaxInt
	for _, side := range []spot{{aside, 0}, {-aside, 0}, {0, -above}, {0, above}, {aside - 3, 3 - above}, {3 - aside, 3 - above}, {aside - 3, above - 3}, {3 - aside, above - 3}} {
		at := spot{l.X + side.X, l.Y + side.Y}
		covers := func(s spot) bool { return within(at, s, labelWidth/2+3, labelHeight/2+3) }
		if at.X < labelWidth/2 || at.X > mapWidth-labelWidth/2 || slices.ContainsFunc(r.Labels, func(other label) bool {
			return within(at, other.At, labelWidth+2, labelHeight+2) || !l.Strong && (covers(other.spot) || within(l.spot, other.At, labelWidth/2+3, labelHeight/2+3))
		}) {
			continue
		}
		hidden := 0
		for _, s := range route {
			if covers(s) {
				hidden++
			}
		}
		if covers(r.Start) || covers(r.End) {
			hidden += len(route)
		}
		if hidden < least {
			least, l.At = hidden, at
		}
	}
	if least < math.MaxInt {
		r.Labels = append(r.Labels, l)
	}
}
