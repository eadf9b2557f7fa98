package lifecycle_test

import "slices"

func init() {
	register(
		step{name: "erase", weight: 5, do: func(s *site) { s.orderErasure(pick(s, people...)) }},
		step{name: "erase with the inbox out of reach", weight: 10, when: func(s *site) bool { return !s.mounted }, do: func(s *site) {
			s.orderErasure(pick(s, people...))
		}},
		step{name: "erase the person of a paused backfill", weight: 3, when: func(s *site) bool { return s.backfill != nil }, do: func(s *site) {
			s.orderErasure(s.backfill.part.person)
		}},
		step{name: "verify an old receipt", weight: 1, when: func(s *site) bool { return len(s.erasures) > 0 }, do: func(s *site) {
			e := pick(s, s.erasures...)
			s.checkReceipt(e)
			other := pick(s, filter(people, func(person string) bool { return !slices.Contains(e.ids, person) })...)
			s.crumbs([]int{4}, "verify", "--receipt", e.receipt, "--employee", other)
		}},
	)
}

func (s *site) orderErasure(person string) {
	result := s.crumbs([]int{0, 1}, "erase", s.someSpelling(person), "--yes", "--json")
	told := decode[progress](s, result)
	e := s.erase(person, told.Receipt)
	s.destroyDue()
	s.checkInbox()
	s.checkErasureState(e, told.State, result.Code, result.Output())
}
