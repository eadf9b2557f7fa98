package lifecycle_test

import (
	"slices"
	"time"
)

func init() {
	register(step{name: "be late, and then tidy up", weight: 6, when: canBeLate, do: (*site).hideLateness})
}

func canBeLate(s *site) bool {
	from, _ := s.overdueFrom()
	return !s.diligent && from.Before(never) && !slices.ContainsFunc(s.files, s.isUnseen)
}

// hideLateness waits until something is overdue, and ends that before any report sees it.
func (s *site) hideLateness() {
	from, _ := s.overdueFrom()
	s.wait(max(0, from.Sub(s.now)).Truncate(2*time.Hour) + 2*time.Hour)
	switch s.random.IntN(4) {
	case 0:
		s.setGrace(241 * time.Hour)
	case 1:
		h := &hold{ref: s.newName("case"), to: dateOf(never)}
		s.crumbs([]int{0}, "hold", "add", "--everyone", "--case", h.ref)
		s.holds = append(s.holds, h)
		s.release()
	case 2:
		s.orderErasure(pick(s, people...))
	}
	s.purge()
	s.checkReport(period{dateOf(s.now), dateOf(s.now)})
}
