// Package schedule says when a job is next due. It reads cron expressions with
// robfig/cron, and keeps changes of the clock from skipping or doubling a run.
package schedule

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"crumbs/model/day"
	"crumbs/model/zones"
)

const allHours = 1<<24 - 1

// Schedule is a set of times.
type Schedule struct {
	times cron.Schedule
	zone  *time.Location
	// byWallClock is for times of day. What runs every hour follows real time.
	byWallClock bool
}

// Parse reads five cron fields, or a word such as @hourly or @every 10m. The
// times are those of zone, unless CRON_TZ=Europe/Berlin or the like comes first.
func Parse(text string, zone *time.Location) (Schedule, error) {
	fields := strings.Fields(text)
	if len(fields) > 0 {
		if key, name, _ := strings.Cut(fields[0], "="); key == "CRON_TZ" || key == "TZ" {
			var err error
			if zone, err = zones.Load(name); err != nil {
				return Schedule{}, err
			}
			fields = fields[1:]
		}
	}
	// The library panics on a zone with nothing after it.
	if text = strings.Join(fields, " "); text == "" || strings.Contains(text, "=") {
		return Schedule{}, errors.New(`a schedule is five cron fields, such as "30 2 * * *"`)
	}
	times, err := cron.ParseStandard(text)
	if err != nil {
		return Schedule{}, fmt.Errorf(`%w; a schedule is five cron fields, such as "30 2 * * *"`, err)
	}
	// It would round these up to a second.
	if interval, ok := strings.CutPrefix(text, "@every "); ok {
		if every, _ := time.ParseDuration(interval); every < time.Second {
			return Schedule{}, errors.New("the interval must be a second or more")
		}
	}
	s := Schedule{times: times, zone: zone}
	if spec, ok := times.(*cron.SpecSchedule); ok {
		s.byWallClock = spec.Hour&allHours != allHours
	}
	// From here, the library's five years of search take in a leap day.
	if s.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return Schedule{}, errors.New("no date matches the schedule, so it would never run")
	}
	return s, nil
}

// Next gives the first time after t. A time of day that the clocks skip comes
// as they jump, and one that they repeat comes only the first time.
func (s Schedule) Next(t time.Time) time.Time {
	t = t.In(s.zone)
	if !s.byWallClock {
		return s.times.Next(t)
	}
	_, offset := t.Zone()
	for wall := t.UTC().Add(time.Duration(offset) * time.Second); ; {
		if wall = s.times.Next(wall); wall.IsZero() {
			return wall
		}
		if next := time.Unix(day.FirstShowing(wall.Unix(), s.zone), 0).In(s.zone); next.After(t) {
			return next
		}
	}
}
