package lifecycle_test

func init() {
	register(
		step{name: "import an export", weight: 4, do: func(s *site) {
			parts := s.someParts(pick(s, people...), pick(s, people...))
			s.importFile(".jsonl", s.export(parts...), parts)
		}},
		step{name: "import GPX", weight: 2, do: func(s *site) {
			d := s.someDay()
			s.importFile(".gpx", s.track(d), []part{{d, true}}, "--employee", d.person)
		}},
	)
}

func (s *site) importFile(suffix string, content []byte, parts []part, flags ...string) {
	name := s.c.Write(s.newName("input")+suffix, content)
	s.note("%s has %v", name, parts)
	s.crumbs([]int{0}, append([]string{"import", name}, flags...)...)
	s.store(parts...)
}
