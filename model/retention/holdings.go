package retention

import (
	"cmp"
	"slices"
	"time"
)

// Holdings is what one place has, in days, files or backfills, as the rules see it.
type Holdings struct {
	Standing
	// Erased has an entry for each erased person of whom something may be left.
	Erased map[Person]Remains

	shared []sharedRemains
}

// sharedRemains are noted under each of several people.
type sharedRemains struct {
	people []Person
	Remains
}

// Remains is what a place still has of one erased person.
type Remains struct {
	Held int64 `json:"held,omitempty"` // kept by a hold, the person's own or a colleague's
	Left int64 `json:"left,omitempty"` // due to be destroyed
	// Unknown counts what could not be read, attributed or reached, and so may be the person's.
	Unknown int64 `json:"unknown,omitempty"`
}

// Remains counts n erased days or files in this state.
func (s State) Remains(n int64) Remains {
	if s.Held {
		return Remains{Held: n}
	}
	return Remains{Left: n}
}

// Note adds to what is left of a person.
func (h *Holdings) Note(person Person, more Remains) {
	if more == (Remains{}) {
		return
	}
	if h.Erased == nil {
		h.Erased = map[Person]Remains{}
	}
	sum := h.Erased[person]
	h.Erased[person] = Remains{sum.Held + more.Held, sum.Left + more.Left, sum.Unknown + more.Unknown}
}

// NoteShared is Note for something that has several people, such as a file. Where
// these are one person's ids, RemainsOf counts it once.
func (h *Holdings) NoteShared(people []Person, more Remains) {
	for _, person := range people {
		h.Note(person, more)
	}
	if len(people) > 1 {
		h.shared = append(h.shared, sharedRemains{people, more})
	}
}

// countEither adds what the rules may treat in two ways, and calls count for each.
// Only what is overdue at best counts as overdue, and erasures go by the worst.
func (h *Holdings) countEither(count func(into *Holdings, atBest bool)) {
	best := Holdings{Standing: h.Standing}
	count(&best, true)
	count(h, false)
	worst := h.Standing
	if h.Standing = best.Standing; worst.Overdue > best.Overdue || worst.OverdueSince.Before(best.OverdueSince) {
		h.MaybeOverdueSince = Earlier(cmp.Or(h.MaybeOverdueSince, worst.OverdueSince), worst.OverdueSince)
	}
}

// ErasureState says how far an erasure has come.
type ErasureState uint8

// The states. Only a hold stands between a held erasure and its completion.
const (
	ErasureUnfinished ErasureState = iota
	ErasureHeld
	ErasureComplete
)

func (s ErasureState) String() string {
	return [...]string{ErasureUnfinished: "unfinished", ErasureHeld: "held", ErasureComplete: "complete"}[s]
}

// MarshalText writes the state's code.
func (s ErasureState) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Copies is what each managed place has.
type Copies map[Place]Holdings

// ErasureState is the state of the least advanced erasure among those of the people.
func (c Copies) ErasureState(people ...Person) ErasureState {
	state := ErasureComplete
	for _, holdings := range c {
		for _, person := range people {
			if remains := holdings.Erased[person]; remains.Left+remains.Unknown > 0 {
				return ErasureUnfinished
			} else if remains.Held > 0 {
				state = ErasureHeld
			}
		}
	}
	return state
}

// IncompleteErasures counts the people whose erasure is held, and those whose erasure is unfinished.
func (c Copies) IncompleteErasures(erasures map[Person]Erasure) map[ErasureState]int64 {
	type who struct {
		number     int64  // all of a person's ids share it
		unnumbered Person // the first release gave none
	}
	ids := map[who][]Person{}
	for _, holdings := range c {
		for person := range holdings.Erased {
			key := who{number: erasures[person].Number}
			if key.number == 0 {
				key.unnumbered = person
			}
			ids[key] = append(ids[key], person)
		}
	}
	counts := map[ErasureState]int64{}
	for _, people := range ids {
		counts[c.ErasureState(people...)]++
	}
	return counts
}

// JudgeTemporary says where a temporary copy of unknown content stands. No hold
// keeps it, since the input that it was made from is untouched.
func (r *Rules) JudgeTemporary(madeAt time.Time) State {
	if expiry := madeAt.AddDate(0, 0, r.Policy.RetentionDays); !expiry.After(r.Now) {
		return State{Expired: true, Due: Later(expiry, r.ShortenedAt)}
	}
	return State{}
}

// RemainsOf sums up what is left under someone's ids. Unknown is not added up, since the same
// files count for each id. What has several of the ids counts once.
func (h Holdings) RemainsOf(people []Person) (sum Remains) {
	for _, person := range people {
		remains := h.Erased[person]
		sum = Remains{sum.Held + remains.Held, sum.Left + remains.Left, max(sum.Unknown, remains.Unknown)}
	}
	for _, shared := range h.shared {
		repeats := int64(-1)
		for _, person := range people {
			if slices.Contains(shared.people, person) {
				repeats++
			}
		}
		if repeats > 0 {
			sum.Held, sum.Left = sum.Held-repeats*shared.Held, sum.Left-repeats*shared.Left
		}
	}
	return sum
}
