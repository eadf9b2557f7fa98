package day

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"crumbs/model/zones"
)

// Expiry is when a day expires, and why.
type Expiry struct {
	At    int64
	Basis Basis
}

// Basis is what an expiry follows from, so that a shorter policy can give a
// stored day the expiry that a fresh import would. It is empty for a day that
// was stored before crumbs kept it.
//
// Its words are the least number of retention days that the day has lived under
// and then, in order, one for each part. That is the part's zone, or the position
// that decides its zone, and for a phone's document it follows an @ and the
// phone's own expiry, if there is one:
//
//	30 1799992800@41.88,-87.63 America/Chicago
//
// Finding a position's zone is slow, and a phone's own expiry rarely needs it.
type Basis string

func newBasis(days int, part string) Basis { return Basis(strconv.Itoa(days) + " " + part) }

// byPosition comes before a zone that nobody gave. The rules of collection then judge
// each point in the zone of its own position.
const byPosition = "~"

func (s *Settings) zoneWord(employee string, zone *time.Location) string {
	if s.Zones.Of(employee) == nil {
		return byPosition + zone.String()
	}
	return zone.String()
}

// expiryIn gives the expiry of a GPX part.
func (s *Settings) expiryIn(id ID, zone *time.Location) (int64, Basis) {
	return id.Date.Expiry(s.RetentionDays, zone), newBasis(s.RetentionDays, s.zoneWord(id.Employee, zone))
}

// ownBasis is that of a phone's document that states its expiry. first may be nil.
func (s *Settings) ownBasis(part *Part, first *Point) Basis {
	where := byPosition + time.UTC.String()
	if zone := s.Zones.Of(part.ID.Employee); zone != nil {
		where = zone.String()
	} else if first != nil {
		where = string(first.appendPosition(nil))
	}
	return newBasis(s.RetentionDays, strconv.FormatInt(part.ExpiresAt, 10)+"@"+where)
}

// Days is the least number of retention days that the day has lived under, or
// math.MaxInt if that is not known.
func (b Basis) Days() int {
	word, _, _ := strings.Cut(string(b), " ")
	if days, err := strconv.Atoi(word); err == nil {
		return days
	}
	return math.MaxInt
}

func (b Basis) parts() []string {
	_, parts, _ := strings.Cut(string(b), " ")
	return strings.Fields(parts)
}

func (b Basis) merge(other Basis) Basis {
	if b == "" || other == "" {
		return ""
	}
	parts := slices.Concat(b.parts(), other.parts())
	slices.Sort(parts)
	return newBasis(min(b.Days(), other.Days()), strings.Join(slices.Compact(parts), " "))
}

// Shortened gives the expiry of a day of the date once it has lived under a
// policy of so many days. Only a day without a Basis needs near, any of its
// points, and even then it may be nil.
func (e Expiry) Shortened(date Date, days int, near *Point) Expiry {
	if e.Basis.Days() <= days {
		return e
	}
	parts := e.Basis.parts()
	if len(parts) > 0 {
		e.Basis = newBasis(days, strings.Join(parts, " "))
	}
	for _, part := range parts {
		if at, ok := expiryOfPart(date, days, part); ok {
			e.At = min(e.At, at)
		}
	}
	// A basis that was edited, or names a zone that this host lacks, must not keep the day.
	if len(parts) == 0 || e.At > date.LatestExpiry(days) {
		e.At = estimateExpiry(date, days, e.At, near)
	}
	return e
}

// Shorten is Expiry.Shortened for a part that has a Basis.
func (p *Part) Shorten(days int) {
	if p.Basis != "" {
		e := Expiry{p.ExpiresAt, p.Basis}.Shortened(p.ID.Date, days, nil)
		p.ExpiresAt, p.Basis = e.At, e.Basis
	}
}

// honours reports whether a phone's own expiry stands under a policy.
func (d Date) honours(own int64, days int) bool { return own <= d.LatestExpiry(days) }

func expiryOfPart(date Date, days int, part string) (at int64, ok bool) {
	if ownText, where, found := strings.Cut(part, "@"); found {
		if own, err := strconv.ParseInt(ownText, 10, 64); err == nil && date.honours(own, days) {
			return own, true
		}
		part = where
	}
	zone, err := findZone(part)
	if err != nil {
		return 0, false
	}
	return date.Expiry(days, zone), true
}

func findZone(where string) (*time.Location, error) {
	if at, ok := parsePosition(where); ok {
		return zones.At(at.Lat, at.Lon)
	}
	return zones.Load(strings.TrimPrefix(where, byPosition))
}

func parsePosition(where string) (Position, bool) {
	latText, lonText, _ := strings.Cut(where, ",")
	lat, badLat := strconv.ParseFloat(latText, 64)
	lon, badLon := strconv.ParseFloat(lonText, 64)
	return Position{lat, lon}, badLat == nil && badLon == nil
}

// estimateExpiry shortens an expiry whose basis is unknown. It is exact if the
// expiry is a midnight at near, and otherwise moves it by whole days.
func estimateExpiry(date Date, days int, at int64, near *Point) int64 {
	if at < date.EarliestExpiry(days+1) {
		return at
	}
	zone := time.UTC
	if near != nil {
		if found, err := zones.At(near.Lat, near.Lon); err == nil {
			zone = found
		}
	}
	// Midnight in Honolulu is the next midnight in Kiritimati, so only the place tells them apart.
	had := int((at - date.LatestExpiry(0) + secondsPerDay - 1) / secondsPerDay)
	if at >= date.EarliestExpiry(had+1) && date.Expiry(had+1, zone)-at < at-date.Expiry(had, zone) {
		had++
	}
	if at == date.Expiry(had, zone) {
		return date.Expiry(days, zone)
	}
	return at - int64(had-days)*secondsPerDay
}
