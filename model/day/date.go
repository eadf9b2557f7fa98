package day

import "time"

const secondsPerDay = 24 * 60 * 60

// How far any time zone's clock is ahead of or behind UTC, in seconds.
const (
	maxZoneAhead  = 14 * 60 * 60
	maxZoneBehind = 12 * 60 * 60
)

// Date is a calendar date, as days since 1970-01-01.
type Date int32

// ParseDate reads YYYY-MM-DD, from 1970 on.
func ParseDate(text string) (Date, bool) {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil || t.Unix() < 0 {
		return 0, false
	}
	return Date(t.Unix() / secondsPerDay), true
}

// DateOf is the date that clocks in zone show at t.
func DateOf(t time.Time, zone *time.Location) Date {
	_, offset := t.In(zone).Zone()
	return Date((t.Unix() + int64(offset)) / secondsPerDay)
}

func (d Date) String() string { return d.UTC().Format(time.DateOnly) }

// MarshalText writes YYYY-MM-DD.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText reads YYYY-MM-DD.
func (d *Date) UnmarshalText(text []byte) error {
	parsed, ok := ParseDate(string(text))
	if !ok {
		return errNoDate
	}
	*d = parsed
	return nil
}

// UTC is midnight UTC at the start of the date.
func (d Date) UTC() time.Time { return time.Unix(d.midnight(), 0).UTC() }

func (d Date) midnight() int64 { return int64(d) * secondsPerDay }

// Start is the first unix second at which clocks in zone show d or a later date.
func (d Date) Start(zone *time.Location) int64 { return FirstShowing(d.midnight(), zone) }

// FirstShowing is the first unix second at which clocks in zone show what those
// in UTC show at wall, or a later time. time.Date will not do: where a time is
// skipped or repeated, it does not say which instant it returns.
func FirstShowing(wall int64, zone *time.Location) int64 {
	t := time.Unix(wall-secondsPerDay, 0).In(zone)
	for {
		_, offset := t.Zone()
		first := max(t.Unix(), wall-int64(offset))
		_, end := t.ZoneBounds()
		if !end.After(t) || first < end.Unix() {
			return first
		}
		t = end
	}
}

// Expiry is when the day expires for someone in zone.
func (d Date) Expiry(retentionDays int, zone *time.Location) int64 {
	return (d + Date(retentionDays)).Start(zone)
}

// EarliestExpiry is the soonest that Expiry gives in any zone.
func (d Date) EarliestExpiry(retentionDays int) int64 {
	return (d + Date(retentionDays)).midnight() - maxZoneAhead
}

// LatestExpiry is the latest that Expiry gives in any zone.
func (d Date) LatestExpiry(retentionDays int) int64 {
	return (d + Date(retentionDays)).midnight() + maxZoneBehind
}

// couldHold reports whether the second falls on d in some zone.
func (d Date) couldHold(second int64) bool {
	return second >= max(0, d.midnight()-maxZoneAhead) && second < (d+1).midnight()+maxZoneBehind
}

// HasBegun reports whether clocks in some zone show d, or a later date, at t.
func (d Date) HasBegun(t time.Time) bool { return t.Unix() >= d.midnight()-maxZoneAhead }
