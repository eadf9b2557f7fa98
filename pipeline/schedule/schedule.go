// Package schedule says when a job is next due. It reads cron expressions with
// robfig/cron, and keeps changes of the clock from skipping or doubling a run.
package schedule

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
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
	// byWallClock is set for a schedule of times of day. One that runs every hour ignores changes
	// of the clock.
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
	if len(fields) == 5 {
		fields[4] = withSundayAsZero(fields[4])
	}
	// The library panics on a zone with nothing after it.
	if text = strings.Join(fields, " "); text == "" || strings.Contains(text, "=") {
		return Schedule{}, errors.New(`a schedule is five cron fields, such as "30 2 * * *"`)
	}
	times, err := cron.ParseStandard(text)
	if err != nil {
		return Schedule{}, fmt.Errorf(`%w; a schedule is five cron fields, such as "30 2 * * *"`, err)
	}
	// The library would round a shorter interval up to a second.
	if interval, ok := strings.CutPrefix(text, "@every "); ok {
		if every, _ := time.ParseDuration(interval); every < time.Second {
			return Schedule{}, errors.New("the interval must be a second or more")
		}
	}
	s := Schedule{times: times, zone: zone}
	if spec, ok := times.(*cron.SpecSchedule); ok {
		s.byWallClock = spec.Hour&allHours != allHours
	}
	// The library searches five years ahead, which from this start include a leap day.
	if s.Next(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)).IsZero() {
		return Schedule{}, errors.New("no date matches the schedule, so it would never run")
	}
	return s, nil
}

// toSeven matches a weekday, or a range of them, that ends in 7, with any step.
var toSeven = regexp.MustCompile(`(?i)^(?:([0-7]|sun|mon|tue|wed|thu|fri|sat)-)?0?7(?:/([1-7]))?$`)

// withSundayAsZero rewrites the weekday field for the library, which lacks
// cron's second number for Sunday.
func withSundayAsZero(field string) string {
	items := strings.Split(field, ",")
	for i, item := range items {
		match := toSeven.FindStringSubmatch(item)
		if match == nil {
			continue
		}
		first, err := strconv.Atoi(cmp.Or(match[1], "7"))
		if err != nil {
			first = slices.Index([]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}, strings.ToLower(match[1]))
		}
		step, _ := strconv.Atoi(cmp.Or(match[2], "1"))
		var days []string
		for weekday := first; weekday <= 7; weekday += step {
			days = append(days, strconv.Itoa(weekday%7))
		}
		items[i] = strings.Join(days, ",")
	}
	return strings.Join(items, ",")
}

// HostZone gives the zone that the host is set to, with crumbs' own rules for it.
// Only a zone whose name the host does not tell keeps the host's rules.
func HostZone() *time.Location {
	name, set := os.LookupEnv("TZ")
	if !set {
		name, _ = os.Readlink("/etc/localtime")
	}
	if _, inFolder, found := strings.Cut(name, "zoneinfo/"); found {
		name = inFolder
	}
	if zone, err := zones.Load(strings.TrimPrefix(name, ":")); err == nil {
		return zone
	}
	return time.Local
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
