package lifecycle_test

import (
	"slices"
	"time"
)

func init() {
	register(
		step{name: "purge", weight: 5, do: (*site).purge},
		step{name: "a day passes, and its job runs", weight: 12, do: func(s *site) {
			if s.diligent && !s.mounted {
				s.remount()
				s.run()
			}
			s.wait(oneDay)
			if s.diligent || s.oneIn(2) {
				s.run()
			} else {
				s.purge()
			}
		}},
		step{name: "time passes", weight: 12, when: func(s *site) bool { return !s.diligent }, do: func(s *site) {
			s.wait(pick(s, 2*time.Hour, 6*time.Hour, 14*time.Hour, oneDay, oneDay, 2*oneDay, 2*oneDay, 3*oneDay, 8*oneDay, 31*oneDay))
		}},
	)
}

func (s *site) purge() {
	s.crumbs([]int{0}, "purge")
	s.destroyDue()
	s.purgeJob = s.now
	s.checkInbox()
}

// wait moves the server's clock alone. crumbs dates an upload by its age on the
// host's clock, so a purge has to notice each one first.
func (s *site) wait(d time.Duration) {
	if slices.ContainsFunc(s.files, s.isUnseen) {
		if !s.mounted {
			s.remount()
		}
		s.purge()
	}
	s.note("%s pass", d)
	s.now, s.offset = s.now.Add(d), s.offset+d
	s.c.Clock.SetOffset(s.offset)
	s.noteLateness()
}
