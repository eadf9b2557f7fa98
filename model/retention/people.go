package retention

import (
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/staff"
)

// People gives the Person of each of someone's ids.
func (k *Key) People(ids []string) []Person {
	people := make([]Person, len(ids))
	for i, id := range ids {
		people[i] = k.Person(id)
	}
	return people
}

// HoldsByName reports whether a hold in force names one of the ids.
func (r *Rules) HoldsByName(ids []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool {
		person := r.person(id)
		return slices.ContainsFunc(r.Holds, func(h Hold) bool { return !h.Everyone && h.Person == person && h.ReleasedAt.IsZero() })
	})
}

// ErasingAll is Erasing for someone with several ids, which share the erasure's number.
func (r *Rules) ErasingAll(people []Person, lastStored day.Date) *Rules {
	after := r.Erasing(people[0], lastStored)
	number := after.Erasures[people[0]].Number
	for _, person := range people[1:] {
		after = after.Erasing(person, lastStored)
		erasure := after.Erasures[person]
		erasure.Number = number
		after.Erasures[person] = erasure
	}
	return after
}

// ErasedInPart reports whether some of a person's ids were erased, and others not.
func (r *Rules) ErasedInPart(ids []string) bool {
	erased := 0
	for _, id := range ids {
		if _, is := r.Erasures[r.person(id)]; is {
			erased++
		}
	}
	return 0 < erased && erased < len(ids)
}

// ErasedAsLeaver reports whether the person was erased after the entry's end date,
// so that a roster which still lists them must not bring the entry back.
func (r *Rules) ErasedAsLeaver(entry staff.Entry) bool {
	if entry.End == 0 {
		return false
	}
	erasure, erased := r.Erasures[r.person(entry.ID)]
	return erased && entry.End < day.DateOf(erasure.At, time.UTC)
}

// JudgeErasedEntry says where the entry of an erased leaver stands that no hold keeps.
func (r *Rules) JudgeErasedEntry(people []Person) State {
	state := State{Erased: true, Due: r.Erasures[people[0]].At}
	for i := range r.Holds {
		if hold := &r.Holds[i]; slices.ContainsFunc(people, hold.covers) {
			state.Due = Later(state.Due, hold.ReleasedAt)
		}
	}
	return state
}

// RemainsOf sums up what is left under someone's ids. What may be anyone's counts once.
func (h Holdings) RemainsOf(people []Person) (sum Remains) {
	for _, person := range people {
		remains := h.Erased[person]
		sum = Remains{sum.Held + remains.Held, sum.Left + remains.Left, max(sum.Unknown, remains.Unknown)}
	}
	return sum
}

// Holding gives the rules as they will be with more holds.
func (r *Rules) Holding(holds []NamedHold) *Rules {
	after := *r
	after.Holds = slices.Clone(r.Holds)
	for _, hold := range holds {
		from, to := hold.Dates()
		after.Holds = append(after.Holds, Hold{Everyone: hold.Everyone, Person: r.Key.Person(hold.Employee), From: from, To: to})
	}
	return &after
}

// Dates gives the hold's first and last date, with OpenFrom and OpenTo for no limit.
func (h *NamedHold) Dates() (from, to day.Date) {
	from, to = OpenFrom, OpenTo
	if h.From != nil {
		from = *h.From
	}
	if h.To != nil {
		to = *h.To
	}
	return from, to
}
