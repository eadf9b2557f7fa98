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
		step{name: "load a roster", weight: 2, do: (*site).loadRoster},
		step{name: "change the working hours", weight: 2, do: func(s *site) {
			hours, daysOff := "any", []time.Weekday(nil)
			if s.oneIn(2) {
				// The last night shift takes in the points just after the next midnight.
				off := s.someDate().start(time.UTC).Weekday()
				hours, daysOff = fmt.Sprintf("%s-%s 22:00-06:00", off, (off+5)%7), []time.Weekday{off}
			}
			s.crumbs([]int{0}, "policy", "set", "--hours", hours, "--yes")
			if !slices.Equal(daysOff, s.daysOff) {
				s.daysOff = daysOff
				s.changeRules()
			}
		}},
		step{name: "switch the home radius", weight: 1, do: func(s *site) {
			s.homeRadius = !s.homeRadius
			s.crumbs([]int{0}, "policy", "set", "--home-radius-m", map[bool]string{true: "5000", false: "0"}[s.homeRadius], "--yes")
			s.changeRules()
		}},
	)
}

func (s *site) loadRoster() {
	if s.roster == nil {
		s.crumbs([]int{0}, "policy", "set", "--group", "brief", "--retention-days", strconv.Itoa(briefDays), "--yes")
		s.trim()
	}
	roster, text := map[string]entry{}, "Employee id,Group,Start date,Home latitude,Home longitude\n"
	for _, person := range people {
		e := entry{start: pick(s, 1, 1, s.someDate()), brief: s.oneIn(4), atHome: s.oneIn(4)}
		roster[person] = e
		text += fmt.Sprintf("%s,%s,%s,%s\n", person, map[bool]string{true: "brief"}[e.brief], e.start, map[bool]string{true: "50.105,8.605"}[e.atHome])
	}
	s.note("%v", roster)
	s.crumbs([]int{0}, "roster", "load", s.c.Write("roster.csv", []byte(text)), "--yes")
	if !maps.Equal(roster, s.roster) {
		s.roster = roster
		s.changeRules()
	}
}
