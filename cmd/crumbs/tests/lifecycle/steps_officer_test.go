package lifecycle_test

import "strings"

func init() {
	register(step{name: "list", weight: 2, do: (*site).list}, step{name: "log", weight: 2, do: (*site).log})
}

func (s *site) list() {
	type employee struct {
		Employee                          string
		Days, DaysHeld, DaysAwaitingPurge int
	}
	listed := decode[struct{ Employees []employee }](s, s.crumbs([]int{0}, "list", "--json")).Employees
	for _, person := range people {
		isTheirs := func(d day) bool { return s.idsOf(d.person)[0] == person }
		var stored, live int
		for _, e := range filter(listed, func(e employee) bool { return strings.EqualFold(e.Employee, person) }) {
			stored, live = stored+e.Days, live+e.Days-e.DaysHeld-e.DaysAwaitingPurge
		}
		if wantStored, wantLive := len(filter(s.storedDays(), isTheirs)), len(filter(s.liveDays(), isTheirs)); stored != wantStored || live != wantLive {
			s.t.Fatalf("list gives %s %d days, %d of them live, and the model %d and %d", person, stored, live, wantStored, wantLive)
		}
	}
}

// log checks that a person's holds in force and recent erasures are there, whatever was destroyed since.
func (s *site) log() {
	type entry struct{ Kind string }
	person := pick(s, people...)
	entries := decode[struct{ Entries []entry }](s, s.crumbs([]int{0}, "log", "--employee", s.someSpelling(person), "--json")).Entries
	for kind, least := range map[string]int{
		"hold-placed":     len(filter(s.holdsInForce(), func(h *hold) bool { return h.person == "" || h.person == person })),
		"erasure-ordered": len(filter(s.erasures, func(e *erasure) bool { return e.person == person && s.now.Sub(e.at) < 364*oneDay })),
	} {
		if got := len(filter(entries, func(e entry) bool { return e.Kind == kind })); got < least {
			s.t.Fatalf("the log has %d entries of kind %s for %s, and the model %d", got, kind, person, least)
		}
	}
}
