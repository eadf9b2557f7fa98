package lifecycle_test

func init() {
	register(
		step{name: "erase", weight: 5, do: func(s *site) {
			person := pick(s, people...)
			result := s.crumbs([]int{0, 1}, "erase", s.someSpelling(person), "--yes", "--json")
			told := decode[progress](s, result)
			e := s.erase(person, told.Receipt)
			s.destroyDue()
			s.checkInbox()
			s.checkErasureState(e, told.State, result.Code, result.Output())
		}},
		step{name: "verify an old receipt", weight: 1, when: func(s *site) bool { return len(s.erasures) > 0 }, do: func(s *site) {
			e := pick(s, s.erasures...)
			s.checkReceipt(e)
			other := pick(s, filter(people, func(person string) bool { return person != e.person })...)
			s.crumbs([]int{4}, "verify", "--receipt", e.receipt, "--employee", other)
		}},
	)
}
