// Package hours reads and writes weekly working hours, such as
// "Mon-Fri 07:00-12:00,12:45-18:00; Sat 08:00-13:00".
package hours

import (
	"fmt"
	"strings"
)

const (
	dayMinutes  = 24 * 60
	weekMinutes = 7 * dayMinutes
	anyTime     = "any"
)

var dayNames = [7]string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}

// Week has a bit for each minute of working time, from Monday 00:00 on. The zero
// Week sets no limit.
type Week [weekMinutes / 8]byte

// IsZero reports whether the Week sets no limit.
func (w *Week) IsZero() bool { return *w == Week{} }

func (w *Week) has(minute int) bool {
	minute %= weekMinutes
	return w[minute/8]&(1<<(minute%8)) != 0
}

func (w *Week) set(minute int) {
	minute %= weekMinutes
	w[minute/8] |= 1 << (minute % 8)
}

// Includes reports whether a local time, in seconds since 1970, is working time.
func (w *Week) Includes(local int64) bool {
	const epochMinute = 3 * dayMinutes // 1970 began on a Thursday
	return w.has(int(local/60 + epochMinute))
}

// Covers reports whether all of other's working time is w's too.
func (w *Week) Covers(other *Week) bool {
	for i := range w {
		if other[i]&^w[i] != 0 {
			return false
		}
	}
	return true
}

// span is a stretch of one day, in minutes. A night shift ends before it starts.
type span struct{ from, to int }

func (w *Week) spans() (days [7][]span) {
	for minute := range weekMinutes {
		day, at := &days[minute/dayMinutes], minute%dayMinutes
		switch {
		case !w.has(minute):
		case at > 0 && w.has(minute-1):
			(*day)[len(*day)-1].to++
		default:
			*day = append(*day, span{at, at + 1})
		}
	}
	for i := range days {
		day, next := days[i], &days[(i+1)%7]
		if len(day) == 0 || len(*next) == 0 {
			continue
		}
		if evening, morning := &day[len(day)-1], (*next)[0]; evening.to == dayMinutes && morning.from == 0 && morning.to < evening.from {
			evening.to, *next = morning.to, (*next)[1:]
		}
	}
	return days
}

// String gives one spelling to all texts that mean the same.
func (w Week) String() string {
	if w.IsZero() {
		return anyTime
	}
	var times [7]string
	for i, day := range w.spans() {
		var texts []string
		for _, s := range day {
			texts = append(texts, fmt.Sprintf("%02d:%02d-%02d:%02d", s.from/60, s.from%60, s.to/60, s.to%60))
		}
		times[i] = strings.Join(texts, ",")
	}
	var clauses []string
	for first := 0; first < 7; {
		last := first
		for last < 6 && times[last+1] == times[first] {
			last++
		}
		days := dayNames[first][:3]
		if last > first {
			days += "-" + dayNames[last][:3]
		}
		if times[first] != "" {
			clauses = append(clauses, days+" "+times[first])
		}
		first = last + 1
	}
	return strings.Join(clauses, "; ")
}

// MarshalText writes String.
func (w Week) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// UnmarshalText is Parse.
func (w *Week) UnmarshalText(text []byte) (err error) {
	*w, err = Parse(string(text))
	return err
}
