package day

import (
	"time"

	"crumbs/model/outcome"
)

const year2000 = 946_684_800

// Fix is a track point as a GPX file states it.
type Fix struct {
	Point             // Lat and Lon are NaN where the file gives no number
	HasTime   bool    // false if the time is absent or names no instant
	AccuracyM float64 // 0 if the file states none in metres
	Track     int     // counts the file's tracks from 0
}

// Zones finds the time zone in which a point is dated.
type Zones struct {
	// Of gives an employee's zone, or nil where the position decides.
	Of func(employee string) *time.Location
	At func(lat, lon float64) (*time.Location, error)
}

// Settings are what turning an input into parts depends on.
type Settings struct {
	Now           int64 // unix seconds
	RetentionDays int
	ThresholdM    float64
	Zones         Zones
	// Terms, if set, gives what applies to an employee in place of the above.
	Terms func(employee string) (Terms, error)

	limits Limits
}

// of gives the settings for one employee.
func (s *Settings) of(employee string) (*Settings, error) {
	if s.Terms == nil {
		return s, nil
	}
	terms, err := s.Terms(employee)
	own := *s
	own.RetentionDays, own.limits = terms.RetentionDays, terms.Limits
	if terms.Zone != nil {
		own.Zones.Of = func(string) *time.Location { return terms.Zone }
	}
	return &own, err
}

// sieve judges the points of the employee whose settings these are.
func (s *Settings) sieve(employee string) *sieve {
	return newSieve(&s.limits, s.Zones.Of(employee), s.Zones.At)
}

// zoneOf gives the zone for a day that starts at first, which may be nil.
func (s *Settings) zoneOf(employee string, first *Point) (*time.Location, error) {
	if zone := s.Zones.Of(employee); zone != nil {
		return zone, nil
	}
	if first == nil {
		return time.UTC, nil
	}
	return s.Zones.At(first.Lat, first.Lon)
}

// RolloverDays is how far a GPS receiver's date falls back when its week counter,
// which has ten bits, overflows.
const RolloverDays = 1024 * 7

// LooksRolledOver reports whether a date lies RolloverDays before a day of the past year.
func (s *Settings) LooksRolledOver(date Date) bool {
	const year = 366
	today := DateOf(time.Unix(s.Now, 0), time.UTC)
	return today-year <= date+RolloverDays && date+RolloverDays <= today+MaxDaysAhead
}

// Unusable gives the reason to drop a fix, or outcome.None.
func (s *Settings) Unusable(fix *Fix) outcome.Reason {
	switch {
	case !fix.HasTime:
		return outcome.NoTime
	case !fix.inRange(), fix.Lat == 0 && fix.Lon == 0:
		return outcome.BadPosition
	case fix.Time < year2000, fix.Time > s.Now+secondsPerDay:
		return outcome.ImplausibleTime
	case fix.AccuracyM > s.ThresholdM:
		return outcome.Inaccurate
	}
	return outcome.None
}
