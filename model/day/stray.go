package day

import (
	"math"
	"time"
)

// A receiver sometimes reports a position far from the true one. Such a stray
// fix is stored, as on the phone, but it is dated in the zone of its neighbours.
const (
	topSpeedMS   = 400    // an airliner in the jet stream
	wanderM      = 2000   // how far off an ordinary bad fix may be
	longestStepM = 50_000 // a longer step may lead to a stray fix even if there was time for it
	briefFixes   = 3
	briefSeconds = 600
	legsLookedAt = 16 // how many legs in a row may be stray
)

// trailZones gives the zones of one employee's fixes.
type trailZones struct {
	own    *time.Location // nil where the position decides
	at     func(lat, lon float64) (*time.Location, error)
	strays []stray // those not yet passed
}

// stray is a run of stray fixes, with the sound fix that is nearest in time.
type stray struct {
	from, to  int
	neighbour Point
}

// zonesAlong takes the count of an employee's fixes, and a way to get them in time order.
func (s *Settings) zonesAlong(employee string, count int, fix func(int) Point) trailZones {
	zones := trailZones{own: s.Zones.Of(employee), at: s.Zones.At}
	if zones.own == nil && count > 1 {
		zones.strays = findStrays(count, fix)
	}
	return zones
}

// of gives the zone of fix number i. The fixes must be asked about in order.
func (z *trailZones) of(i int, fix Point) (*time.Location, error) {
	if z.own != nil {
		return z.own, nil
	}
	for len(z.strays) > 0 && z.strays[0].to < i {
		z.strays = z.strays[1:]
	}
	if len(z.strays) > 0 && z.strays[0].from <= i {
		fix = z.strays[0].neighbour
	}
	return z.at(fix.Lat, fix.Lon)
}

// startOf gives the point whose zone a day starts in: the first, or its
// neighbour if it is a stray. The points are in time order; with none it gives nil.
func startOf(points []Point) *Point {
	if len(points) == 0 {
		return nil
	}
	if strays := findStrays(len(points), func(i int) Point { return points[i] }); len(strays) > 0 && strays[0].from == 0 {
		return &strays[0].neighbour
	}
	return &points[0]
}

// leg is a run of fixes without a jump, from one index to another.
type leg struct {
	from, to int32
	// The best route that ends with this leg has that many fixes, and that leg before it, or -1.
	routeFixes, previous int32
	onRoute, stray       bool
}

func rangeM(from, to Point) float64 { return wanderM + topSpeedMS*float64(to.Time-from.Time) }

// Reachable reports whether any vehicle could have got from one point to a later one.
func Reachable(from, to Point) bool { return !moved(from, to, rangeM(from, to)) }

func splitIntoLegs(count int, fix func(int) Point) []leg {
	const nearDegrees = wanderM / (earthRadiusM * radiansInDegree)
	legs, last := []leg{{}}, fix(0)
	for i := 1; i < count; i++ {
		next := fix(i)
		near := math.Abs(next.Lat-last.Lat)+math.Abs(next.Lon-last.Lon) < nearDegrees
		if !near && moved(last, next, min(rangeM(last, next), longestStepM)) {
			legs = append(legs, leg{from: int32(i)})
		}
		legs[len(legs)-1].to, last = int32(i), next
	}
	return legs
}

// markRoute finds the legs that one vehicle could have travelled in turn, and
// that have the most fixes between them.
func markRoute(legs []leg, fix func(int) Point) {
	best := 0
	for i := range legs {
		this := &legs[i]
		this.previous = -1
		consider := func(earlier int) {
			if legs[earlier].routeFixes > this.routeFixes && Reachable(fix(int(legs[earlier].to)), fix(int(this.from))) {
				this.routeFixes, this.previous = legs[earlier].routeFixes, int32(earlier)
			}
		}
		consider(best)
		for earlier := i - 1; earlier >= max(0, i-legsLookedAt); earlier-- {
			consider(earlier)
		}
		if this.routeFixes += this.to - this.from + 1; this.routeFixes > legs[best].routeFixes {
			best = i
		}
	}
	for i := int32(best); i >= 0; i = legs[i].previous {
		legs[i].onRoute = true
	}
}

// findStrays picks the legs off the route that are brief, or that the route can
// neither reach nor be reached from. Any other is real: after a flight, a phone
// may repeat its old position just before it finds the new one.
func findStrays(count int, fix func(int) Point) (strays []stray) {
	legs := splitIntoLegs(count, fix)
	markRoute(legs, fix)
	eachBetween(legs, func(l *leg) bool { return l.onRoute }, func(l, before, after *leg) {
		first, last := fix(int(l.from)), fix(int(l.to))
		l.stray = l.to-l.from < briefFixes || last.Time-first.Time <= briefSeconds ||
			before != nil && after != nil && !Reachable(fix(int(before.to)), first) && !Reachable(last, fix(int(after.from)))
	})
	eachBetween(legs, func(l *leg) bool { return !l.stray }, func(l, before, after *leg) {
		var neighbour Point
		if after == nil || before != nil &&
			fix(int(l.from)).Time-fix(int(before.to)).Time <= fix(int(after.from)).Time-fix(int(l.to)).Time {
			neighbour = fix(int(before.to))
		} else {
			neighbour = fix(int(after.from))
		}
		strays = append(strays, stray{int(l.from), int(l.to), neighbour})
	})
	return strays
}

// eachBetween visits the legs that are not sound, each with the sound leg before
// and after it. One of those is nil at either end of the trail.
func eachBetween(legs []leg, sound func(*leg) bool, visit func(l, before, after *leg)) {
	var before *leg
	start := 0
	for end := range len(legs) + 1 {
		var after *leg
		if end < len(legs) {
			if after = &legs[end]; !sound(after) {
				continue
			}
		}
		for i := start; i < end; i++ {
			visit(&legs[i], before, after)
		}
		before, start = after, end+1
	}
}
