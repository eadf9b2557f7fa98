package retention

import (
	"maps"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/staff"
)

// Erasure is the record that keeps someone's erased days from being imported again.
type Erasure struct {
	// Number names it in the ledger. It is 0 for one that the first release made.
	Number int64
	At     time.Time
	// Through is the last date covered: that of the erasure, or of a later day
	// that was stored then.
	Through day.Date
	// Due says that no purge has finished since the erasure, or since the release
	// of a hold that stood in its way.
	Due bool
	// HeldDays counts the erased days that a hold kept from the last purge. It is nil until a
	// purge has counted them.
	HeldDays *int64
	// Leaver says that the person's employment had ended. Their roster entry is gone,
	// so this is what keeps out the points of a device that still sends.
	Leaver bool
	// Earlier are the person's erasures before this one, oldest first.
	Earlier []Erasure
}

// All gives the person's erasures, oldest first.
func (e Erasure) All() []Erasure { return append(slices.Clone(e.Earlier), e) }

// ErasedSince gives the time of the first erasure that covers a person's day.
func (r *Rules) ErasedSince(person Person, date day.Date) (time.Time, bool) {
	latest, ok := r.Erasures[person]
	for _, earlier := range latest.Earlier {
		if date <= earlier.Through {
			return earlier.At, true
		}
	}
	return latest.At, ok && date <= latest.Through
}

// Erasing gives the rules as they will be once someone is erased. people has each of
// their ids, and lastStored is the date of their newest day.
func (r *Rules) Erasing(people []Person, lastStored day.Date) *Rules {
	after, number := *r, r.LastErasure()+1
	after.Erasures = make(map[Person]Erasure, len(r.Erasures)+len(people))
	maps.Copy(after.Erasures, r.Erasures)
	for _, person := range people {
		erasure := Erasure{Number: number, At: r.Now, Through: max(day.DateOf(r.Now, time.UTC), lastStored), Due: true}
		if before, again := r.Erasures[person]; again {
			erasure.Earlier, erasure.Through, erasure.Leaver = before.All(), max(erasure.Through, before.Through), before.Leaver
		}
		after.Erasures[person] = erasure
	}
	return &after
}

// ErasureUnsettled reports whether any erasure awaits a purge, or a count of its held days.
func (r *Rules) ErasureUnsettled() bool {
	for _, erasure := range r.Erasures {
		if erasure.Due || erasure.HeldDays == nil {
			return true
		}
	}
	return false
}

// ErasureDueOn reports whether an erasure awaits a purge and no hold keeps that
// person's day of the date.
func (r *Rules) ErasureDueOn(date day.Date) bool {
	for person, erasure := range r.Erasures {
		if erasure.Due && !r.JudgePerson(person, date, r.Now).Held {
			return true
		}
	}
	return false
}

// ErasesMoreThan reports whether, since the earlier rules were read, someone was
// erased or a hold on an erased person was released.
func (r *Rules) ErasesMoreThan(earlier *Rules) bool {
	for person, erasure := range r.Erasures {
		released := func(h Hold) bool {
			return h.covers(person) && !h.ReleasedAt.IsZero() && !slices.ContainsFunc(earlier.Holds, func(was Hold) bool { return was.Number == h.Number && !was.ReleasedAt.IsZero() })
		}
		if !erasure.At.Equal(earlier.Erasures[person].At) || erasure.Due && slices.ContainsFunc(r.Holds, released) {
			return true
		}
	}
	return false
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

// ErasedAsLeaver reports whether the person was erased after their employment ended. A roster
// file that still lists them must not bring their entry back.
func (r *Rules) ErasedAsLeaver(entry staff.Entry) bool {
	if entry.End == 0 {
		return false
	}
	erasure, erased := r.Erasures[r.person(entry.ID)]
	return erased && entry.End < day.DateOf(erasure.At, time.UTC)
}

// LeaverChanges gives the erased people whose Leaver the roster's entries change, with its new value.
func (r *Rules) LeaverChanges(entries []staff.Entry) map[Person]bool {
	changes := map[Person]bool{}
	if len(r.Erasures) == 0 {
		return changes
	}
	for _, entry := range entries {
		leaver := r.ErasedAsLeaver(entry)
		for _, person := range r.Key.People(entry.IDs()) {
			if erasure, erased := r.Erasures[person]; erased && erasure.Leaver != leaver {
				changes[person] = leaver
			}
		}
	}
	return changes
}

// WithLeavers gives the rules as they will be after those changes.
func (r *Rules) WithLeavers(changes map[Person]bool) *Rules {
	after := *r
	after.Erasures = maps.Clone(r.Erasures)
	for person, leaver := range changes {
		erasure := after.Erasures[person]
		erasure.Leaver = leaver
		after.Erasures[person] = erasure
	}
	return &after
}

// JudgeErasedEntry says where an erased leaver's roster entry stands, given that no hold keeps
// it.
func (r *Rules) JudgeErasedEntry(people []Person) State {
	state := State{Erased: true, Due: r.Erasures[people[0]].At}
	for i := range r.Holds {
		if hold := &r.Holds[i]; slices.ContainsFunc(people, hold.covers) {
			state.Due = Later(state.Due, hold.ReleasedAt)
		}
	}
	return state
}

// LastErasure is the highest number that an erasure has.
func (r *Rules) LastErasure() (number int64) {
	for _, erasure := range r.Erasures {
		number = max(number, erasure.Number)
	}
	return number
}

// ErasedAfter lists the people who have an erasure that was made at t or later.
func (r *Rules) ErasedAfter(t time.Time) (people []Person) {
	for person, erasure := range r.Erasures {
		if !erasure.At.Before(t) {
			people = append(people, person)
		}
	}
	return people
}
