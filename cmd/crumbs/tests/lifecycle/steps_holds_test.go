package lifecycle_test

func init() {
	register(
		step{name: "hold", weight: 5, do: (*site).placeHold},
		step{name: "release", weight: 5, when: func(s *site) bool { return len(s.holdsInForce()) > 0 }, do: (*site).release},
	)
}

func (s *site) placeHold() {
	h := hold{ref: s.newName("case"), to: dateOf(never)}
	args := []string{"hold", "add", "--case", h.ref, "--yes"}
	if s.oneIn(6) {
		args = append(args, "--everyone")
	} else {
		h.person = pick(s, people...)
		args = append(args, s.someSpelling(h.person))
	}
	if s.oneIn(2) {
		h.from = s.someDate()
		h.to = h.from + pick[date](s, 0, 1, 10)
		args = append(args, "--from", h.from.String(), "--to", h.to.String())
	}
	s.crumbs([]int{0}, args...)
	s.addHold(h)
}

func (s *site) release() {
	ref := pick(s, s.holdsInForce()...).ref
	s.crumbs([]int{0}, "hold", "release", "--case", ref, "--yes")
	for _, h := range filter(s.holds, func(h *hold) bool { return h.ref == ref }) {
		h.released = s.now
	}
}
