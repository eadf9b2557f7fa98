package lifecycle_test

import "slices"

func init() { register(step{name: "run with a source", weight: 2, do: (*site).runSource}) }

// runSource forgets the source afterwards, which must leave its days stored.
func (s *site) runSource() {
	parts, folder := s.someParts(pick(s, people...), pick(s, people...)), s.newName("source")
	s.c.Write(folder+"/export.jsonl", s.export(parts...))
	s.note("%s has %v", folder, parts)
	s.crumbs([]int{0, 4}, "run", "--source", folder)
	s.destroyDue()
	s.purgeJob = s.now
	s.store(slices.DeleteFunc(parts, s.wasRetracted)...)
	s.checkInbox()
	s.crumbs([]int{0}, "source", "forget", folder, "--yes")
}
