package lifecycle_test

func init() {
	register(
		step{name: "query the views", weight: 2, do: (*site).queryViews},
		// The checks that follow every step show that it changed nothing.
		step{name: "dry run", weight: 1, when: isMounted, do: func(s *site) {
			s.crumbs([]int{0, 3}, "run", "--inbox", inboxName, "--dry-run")
		}},
	)
}

func (s *site) queryViews() {
	s.wantDays("crumbs.days", s.sql(`SELECT format('track:%s:%s', date, employee) FROM crumbs.days`), s.liveDays())
}
