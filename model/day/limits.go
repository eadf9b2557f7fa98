package day

import (
	"cmp"
	"math"
	"slices"
	"time"

	"crumbs/model/hours"
	"crumbs/model/outcome"
)

// Position is a place on the earth.
type Position struct {
	Lat float64 `json:"latitude"`
	Lon float64 `json:"longitude"`
}

// Terms are what the policy and the stored roster say of one person's days.
type Terms struct {
	RetentionDays int
	Group         int            // the number of the group with a policy of its own, or 0
	Zone          *time.Location // nil if the roster gives none
	Limits
}

// Limits are the rules of collection for one person. The zero value lets every point in.
type Limits struct {
	Hours       *hours.Week // nil for any time
	Home        Position
	HomeRadiusM float64 // 0 if there is no radius or no home
	Start, End  Date    // of employment, both included; 0 for no limit
}

func (l *Limits) employs(date Date) bool { return l.Start <= date && (l.End == 0 || date <= l.End) }

// Restrict reports whether any point of the date could be kept out.
func (l *Limits) Restrict(date Date) bool {
	return l.Hours != nil || l.HomeRadiusM > 0 || !l.employs(date)
}

// StricterThan reports whether t may keep out a point of the date that before lets in.
func (t *Terms) StricterThan(before *Terms, date Date) bool {
	return !t.employs(date) && before.employs(date) ||
		t.HomeRadiusM > 0 && (t.HomeRadiusM > before.HomeRadiusM || t.Home != before.Home) ||
		t.Hours != nil && (before.Hours == nil || t.Zone != before.Zone || !t.Hours.Covers(before.Hours))
}

// sieve judges points by one person's limits. A verdict depends on no other
// point, so it is the same in a raw file and in a stored day.
type sieve struct {
	*Limits
	home anchor
	// A point is on duty if it is so in one of the clocks' zones or, unless at is
	// nil, in that of its position.
	clocks []wallClock
	at     func(lat, lon float64) (*time.Location, error)
	local  wallClock
}

// newSieve takes the zone in which the points are dated, or nil if their position decides.
func newSieve(limits *Limits, zone *time.Location, at func(lat, lon float64) (*time.Location, error)) *sieve {
	s := &sieve{Limits: limits, home: anchorAt(Point{Lat: limits.Home.Lat, Lon: limits.Home.Lon}), at: at}
	if zone != nil {
		s.clocks, s.at = []wallClock{{zone: zone}}, nil
	}
	return s
}

// judge gives the reason to keep out a point of the date's day, or outcome.None.
func (s *sieve) judge(date Date, p Point) (outcome.Reason, error) {
	if !s.employs(date) {
		return outcome.NotEmployed, nil
	}
	if s.Hours != nil {
		if onDuty, err := s.isOnDuty(p); err != nil || !onDuty {
			return outcome.OffDuty, err
		}
	}
	const metresInDegree = earthRadiusM * radiansInDegree
	if math.Abs(p.Lat-s.home.Lat)*metresInDegree < s.HomeRadiusM && !s.home.leftFor(p, s.HomeRadiusM) {
		return outcome.AtHome, nil
	}
	return outcome.None, nil
}

func (s *sieve) isOnDuty(p Point) (bool, error) {
	for i := range s.clocks {
		if clock := &s.clocks[i]; s.Hours.Includes(clock.shows(p.Time, clock.zone)) {
			return true, nil
		}
	}
	if s.at == nil {
		return false, nil
	}
	zone, err := s.at(p.Lat, p.Lon)
	return err == nil && s.Hours.Includes(s.local.shows(p.Time, zone)), err
}

// sift keeps, in place, the points that pass, and counts the others.
func (s *sieve) sift(date Date, points []Point, keptOut *outcome.Counts) (kept []Point, err error) {
	kept = slices.DeleteFunc(points, func(p Point) bool {
		why, failure := s.judge(date, p)
		if err = cmp.Or(err, failure); why != outcome.None {
			keptOut[why]++
		}
		return why != outcome.None
	})
	return kept, err
}

// siftPhone is sift for the points of a phone's document. A stamp that is off duty, or has the time
// of a point that goes, moves to the first or last point. If none is left, it must not be stored.
func (s *sieve) siftPhone(part *Part, keptOut *outcome.Counts) (badStamp bool, err error) {
	stamps := [2]*Stamp{&part.created, &part.updated}
	var hadPoint [2]bool
	for i, stamp := range stamps {
		_, hadPoint[i] = findSecond(part.device, stamp.DT)
	}
	if part.device, err = s.sift(part.ID.Date, part.device, keptOut); err != nil || !part.fromDevice {
		return false, err
	}
	for i, stamp := range stamps {
		_, good := findSecond(part.device, stamp.DT)
		if !good && !hadPoint[i] {
			if good, err = s.wasOnDuty(stamp.DT, part.device); err != nil {
				return false, err
			}
		}
		if badStamp = badStamp || !good; !good && len(part.device) > 0 {
			stamp.DT = part.device[i*(len(part.device)-1)].Time
		}
	}
	return badStamp, nil
}

// wasOnDuty tries a time at each of the places, so that a merge, which only adds places, leaves it on duty.
func (s *sieve) wasOnDuty(second int64, places []Point) (onDuty bool, err error) {
	if s.Hours == nil {
		return true, nil
	} else if s.at == nil || len(places) == 0 {
		places = []Point{{}}
	}
	for i := 0; i < len(places) && !onDuty && err == nil; i++ {
		onDuty, err = s.isOnDuty(Point{Time: second, Lat: places[i].Lat, Lon: places[i].Lon})
	}
	return onDuty, err
}

// emptied gives the reason why nothing is left of a part, or outcome.None. A
// phone's document may have had no point to begin with.
func (l *Limits) emptied(part *Part, keptOut *outcome.Counts, badStamp bool) outcome.Reason {
	switch {
	case part.Len() > 0:
		return outcome.None
	case !l.employs(part.ID.Date):
		return outcome.NotEmployed
	case badStamp:
		return cmp.Or(keptOut.FirstKeptOut(), outcome.OffDuty)
	}
	return keptOut.FirstKeptOut()
}

// Trimmed is what the rules of collection took from a part.
type Trimmed struct {
	Points outcome.Counts
	// BadStamp says that a phone's stamp has been moved or dropped.
	BadStamp bool
	// Emptied is the reason why nothing of the part may be stored, or outcome.None.
	Emptied outcome.Reason
}

// IsZero reports whether the part is as it was.
func (t *Trimmed) IsZero() bool { return *t == Trimmed{} }

// Trim applies terms to a part that was made under others, hidden points included.
// Local time is that of the roster's zone or else, as in the part's import, that
// which basis records.
func (p *Part) Trim(terms *Terms, basis Basis) (trimmed Trimmed, err error) {
	if !terms.Restrict(p.ID.Date) {
		return trimmed, nil
	}
	s := basis.sieve(terms)
	hadDevicePoints := len(p.device) > 0
	if trimmed.BadStamp, err = s.siftPhone(p, &trimmed.Points); err != nil {
		return trimmed, err
	}
	if p.gpx, err = s.sift(p.ID.Date, p.gpx, &trimmed.Points); err != nil {
		return trimmed, err
	}

	if trimmed.Emptied = terms.emptied(p, &trimmed.Points, trimmed.BadStamp); p.Len() == 0 || trimmed.IsZero() {
		return trimmed, nil
	}
	if (hadDevicePoints || trimmed.BadStamp) && len(p.device) == 0 {
		p.fromDevice, p.email, p.created, p.updated = false, "", Stamp{}, Stamp{}
	}
	p.Basis = p.Basis.within(p)
	return trimmed, nil
}
