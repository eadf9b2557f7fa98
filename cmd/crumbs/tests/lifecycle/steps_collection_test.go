package lifecycle_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
)

func init() {
	register(
		step{name: "load a roster", weight: 2, do: func(s *site) { s.loadRoster(s.renamed) }},
		step{name: "load a roster with a former id", weight: 1, do: func(s *site) { s.loadRoster(true) }},
		step{name: "change the working hours", weight: 2, do: func(s *site) {
			if s.oneIn(2) {
				s.setDayOff(s.someDate().start(time.UTC).Weekday())
			} else {
				s.setHours("any")
			}
		}},
		step{name: "switch the home radius", weight: 1, do: func(s *site) {
			s.homeRadius = !s.homeRadius
			s.crumbs([]int{0}, "policy", "set", "--home-radius-m", map[bool]string{true: "5000", false: "0"}[s.homeRadius], "--yes")
			s.changeRules()
		}},
	)
}

// setDayOff goes by night shifts, each of which takes in the points just after the next midnight.
func (s *site) setDayOff(off time.Weekday) {
	s.setHours(fmt.Sprintf("%s-%s 22:00-06:00", off, (off+5)%7), off)
}

func (s *site) setHours(hours string, daysOff ...time.Weekday) {
	s.crumbs([]int{0}, "policy", "set", "--hours", hours, "--yes")
	if !slices.Equal(daysOff, s.daysOff) {
		s.daysOff = daysOff
		s.changeRules()
	}
}

func (s *site) loadRoster(renamed bool) {
	if s.roster == nil {
		s.crumbs([]int{0}, "policy", "set", "--group", "brief", "--retention-days", strconv.Itoa(briefDays), "--yes")
		s.trim()
	}
	roster, text := map[string]entry{}, "Employee id,Group,Start date,Home latitude,Home longitude,Former ids\n"
	for _, person := range people {
		e := entry{start: pick(s, 1, 1, s.someDate()), brief: s.oneIn(4), atHome: s.oneIn(4)}
		var former string
		switch {
		case renamed && person == formerID:
			roster[person] = roster[currentID]
			continue
		case renamed && person == currentID:
			former = formerID
		}
		roster[person] = e
		text += fmt.Sprintf("%s,%s,%s,%s,%s\n", person, map[bool]string{true: "brief"}[e.brief], e.start,
			map[bool]string{true: "50.105,8.605", false: ","}[e.atHome], former)
	}
	s.note("%v, former id %t", roster, renamed)
	s.crumbs([]int{0}, "roster", "load", s.c.Write("roster.csv", []byte(text)), "--yes")
	if !maps.Equal(roster, s.roster) || renamed != s.renamed {
		if s.roster = roster; renamed {
			s.rename()
		}
		s.changeRules()
	}
}
