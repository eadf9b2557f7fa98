package day

import (
	"math"
	"slices"
	"strings"
	"time"
)

// Split gives what the phone alone gave for the day, and what GPX files alone
// gave. Either is nil if there was none. A day without a Basis cannot tell whose
// its expiry is, so both keep that.
func (p *Part) Split() (phone, gpx *Part) {
	if len(p.gpx) > 0 || !p.fromDevice {
		gpx = &Part{ID: p.ID, thresholdM: p.thresholdM, gpx: p.gpx}
		gpx.ExpiresAt, gpx.Basis = p.expiryOfParts(func(part string) bool { return !isPhones(part) })
	}
	if p.fromDevice {
		phone = new(*p)
		phone.gpx = nil
		phone.ExpiresAt, phone.Basis = p.expiryOfParts(isPhones)
	}
	return phone, gpx
}

func isPhones(part string) bool { return strings.Contains(part, "@") }

// expiryOfParts gives the expiry that the day would have with only some of its parts.
func (p *Part) expiryOfParts(keep func(part string) bool) (int64, Basis) {
	parts := slices.DeleteFunc(p.Basis.parts(), func(part string) bool { return !keep(part) })
	if len(parts) == 0 || len(parts) == len(p.Basis.parts()) {
		return p.ExpiresAt, p.Basis
	}
	earliest := int64(math.MaxInt64)
	for _, part := range parts {
		at, ok := expiryOfPart(p.ID.Date, p.Basis.Days(), part)
		if !ok {
			at = p.ExpiresAt
		}
		earliest = min(earliest, at)
	}
	return earliest, newBasis(p.Basis.Days(), strings.Join(parts, " "))
}

// FromPhone reports whether a phone's document is among the part's inputs.
func (p *Part) FromPhone() bool { return p.fromDevice }

// Points gives all of the part's points in time order, with those that its document leaves out.
func (p *Part) Points() []Point { return oneASecond(slices.Concat(p.device, p.gpx)) }

// RemovePhonePoints takes out those of the phone's points that are unwanted. Some point must stay.
func (p *Part) RemovePhonePoints(unwanted func(Point) bool) {
	p.device = slices.DeleteFunc(p.device, unwanted)
	p.Basis = p.Basis.within(p)
}

// ChosenStarts gives when the date began in each zone in which an import dated the parts that
// state no expiry of their own. given is false if any took its zone from its position, or if nothing says.
func (b Basis) ChosenStarts(date Date) (starts []int64, given bool) {
	given = b != ""
	for _, part := range b.parts() {
		if name := strings.TrimPrefix(part, "@"); !isPhones(name) {
			zone, err := findZone(name)
			if given = given && err == nil && !strings.HasPrefix(name, byPosition); err == nil {
				starts = append(starts, date.Start(zone))
			}
		}
	}
	return starts, given
}

// Zone is the one in which to show the day's times: that in which it was dated,
// or else that of its start.
func (r *Row) Zone() *time.Location {
	var places []string
	for _, part := range r.Basis.parts() {
		places = append(places, whereOf(part))
	}
	if len(places) == 0 && len(r.Points) > 0 {
		places = []string{string(startOf(r.Points).appendPosition(nil))}
	}
	for _, place := range places {
		if zone, err := findZone(place); err == nil {
			return zone
		}
	}
	return time.UTC
}

// SourcedPoint is a stored point, and where it came from.
type SourcedPoint struct {
	Point
	FromGPX bool
	// Hidden says that only the row's Remainder has it.
	Hidden bool
}

// AllPoints gives every point that the row holds, in time order.
func (r *Row) AllPoints() ([]SourcedPoint, error) {
	part, err := r.Part()
	if err != nil {
		return nil, err
	}
	all := make([]SourcedPoint, 0, part.Len())
	matchSeconds(part.Points(), r.Points, func(p Point, _ int, shown bool) {
		_, fromPhone := findSecond(part.device, p.Time)
		all = append(all, SourcedPoint{p, !fromPhone, !shown})
	})
	return all, nil
}

// WithoutStrays leaves out the points that no vehicle could have reached from
// their neighbours. The points are in time order.
func WithoutStrays(points []Point) []Point {
	if len(points) < 2 {
		return points
	}
	kept := slices.Clone(points)
	for _, stray := range slices.Backward(findStrays(len(points), func(i int) Point { return points[i] })) {
		kept = slices.Delete(kept, stray.from, stray.to+1)
	}
	return kept
}
