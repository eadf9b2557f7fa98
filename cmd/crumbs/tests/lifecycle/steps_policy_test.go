package lifecycle_test

import (
	"strconv"
	"time"
)

func init() {
	register(
		step{name: "change the retention", weight: 4, do: func(s *site) {
			days := pick(s, 2, 3, 7, 14, 30, 30, 31, 60)
			s.crumbs([]int{0}, "policy", "set", "--retention-days", strconv.Itoa(days), "--yes")
			s.setRetention(days)
		}},
		step{name: "change the grace period", weight: 2, do: func(s *site) {
			// Time passes in even hours, so an odd grace period never ends at the moment of a step.
			grace := time.Duration(pick(s, 3, 25, 49, 241)) * time.Hour
			if s.diligent {
				grace = max(grace, 25*time.Hour)
			}
			s.setGrace(grace)
		}},
	)
}

func (s *site) setGrace(grace time.Duration) {
	s.crumbs([]int{0}, "policy", "set", "--grace", grace.String(), "--yes")
	s.grace = grace
}
