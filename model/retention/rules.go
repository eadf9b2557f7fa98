package retention

import (
	"maps"
	"math"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/outcome"
)

// The ends of a hold that was given no first or last day.
const (
	OpenFrom day.Date = 0
	OpenTo   day.Date = math.MaxInt32
)

// Hold keeps a range of days past their expiry, and from erasure.
type Hold struct {
	Number   int64
	Everyone bool
	Person   Person
	From, To day.Date
	// ReleasedAt is zero while the hold is in force.
	ReleasedAt time.Time
}

func (h *Hold) covers(person Person) bool { return h.Everyone || h.Person == person }

func (h *Hold) spans(date day.Date) bool { return h.From <= date && date <= h.To }

// Rules are all that decides the fate of a day, as of one moment.
type Rules struct {
	Now    time.Time
	Key    Key
	Policy Policy
	// Organization is the name that reports carry, if one is set.
	Organization string
	Groups       []Group
	Roster       RosterState
	Tightenings  []Tightening // oldest first
	// History lists every policy that has been in force, oldest first.
	History []Term
	// ShortenedAt is when retention was last cut, if ever.
	ShortenedAt time.Time
	Holds       []Hold // released ones too
	Erasures    map[Person]Erasure
	// Generation rises with every change to the policy, roster, holds or erasures.
	Generation int64
}

// Settings say how to turn an input into parts under these rules.
func (r *Rules) Settings(zones day.Zones) day.Settings {
	return day.Settings{Now: r.Now.Unix(), RetentionDays: r.Policy.RetentionDays, ThresholdM: r.Policy.ThresholdM, Zones: zones}
}

// State is where one stored day stands.
type State struct {
	Expired bool
	Erased  bool
	Held    bool
	// Due is since when a doomed day could have been destroyed, and zero for any other.
	Due time.Time
}

// MustDestroy reports whether the day must be destroyed.
func (v State) MustDestroy() bool { return !v.Held && (v.Expired || v.Erased) }

// Judge says where a stored day stands.
func (r *Rules) Judge(id day.ID, expiresAt time.Time) State {
	return r.JudgePerson(r.person(id.Employee), id.Date, expiresAt)
}

// JudgePerson is Judge for a day whose employee is known only as a Person. The
// zero Person is someone whom no hold or erasure names.
func (r *Rules) JudgePerson(person Person, date day.Date, expiresAt time.Time) State {
	erasedAt, erased := r.ErasedSince(person, date)
	state := State{Expired: !expiresAt.After(r.Now), Erased: erased}
	due := expiresAt
	if erased {
		due = Earlier(due, erasedAt)
	}
	for i := range r.Holds {
		if hold := &r.Holds[i]; hold.spans(date) && hold.covers(person) {
			state.Held = state.Held || hold.ReleasedAt.IsZero()
			due = Later(due, hold.ReleasedAt)
		}
	}
	if state.MustDestroy() {
		state.Due = due
	}
	return state
}

// ExpiredAt is the moment from which a stored day counts as expired. A day is not
// late for the time before a cut that moved its expiry into the past. cutAt is
// the time of that cut, or zero. No seal covers it, so it is kept within bounds.
func (r *Rules) ExpiredAt(expiresAt, cutAt time.Time) time.Time {
	return Later(expiresAt, Earlier(cutAt, Earlier(r.ShortenedAt, r.Now)))
}

// IsOverdue reports whether a day has waited for longer than the grace period.
func (r *Rules) IsOverdue(state State) bool {
	return !state.Due.IsZero() && r.Now.After(state.Due.Add(r.Policy.Grace()))
}

// Admit gives the reason why a part may not be stored, or outcome.None.
func (r *Rules) Admit(part *day.Part) outcome.Reason {
	person := r.person(part.ID.Employee)
	state := r.JudgePerson(person, part.ID.Date, time.Unix(part.ExpiresAt, 0))
	// In a zone ahead of UTC, the day of an erasure has a later date than Through.
	erasure, erased := r.Erasures[person]
	switch {
	case state.Erased, erased && part.HasPointBy(erasure.At.Unix()):
		return outcome.Erased
	case state.MustDestroy():
		return outcome.Expired
	}
	return outcome.None
}

// HoldsEveryone reports whether no row of the date may be destroyed.
func (r *Rules) HoldsEveryone(date day.Date) bool {
	return slices.ContainsFunc(r.Holds, func(h Hold) bool { return h.Everyone && h.ReleasedAt.IsZero() && h.spans(date) })
}

// HoldsInForce counts the holds that have not been released.
func (r *Rules) HoldsInForce() (n int) {
	for _, hold := range r.Holds {
		if hold.ReleasedAt.IsZero() {
			n++
		}
	}
	return n
}

// Releasing gives the rules as they will be once the numbered holds are released.
func (r *Rules) Releasing(numbers []int64) *Rules {
	after := *r
	after.Holds, after.Erasures = slices.Clone(r.Holds), maps.Clone(r.Erasures)
	for i := range after.Holds {
		hold := &after.Holds[i]
		if !slices.Contains(numbers, hold.Number) {
			continue
		}
		hold.ReleasedAt = r.Now
		for person, erasure := range after.Erasures {
			erasure.Due = erasure.Due || hold.covers(person) && hold.From <= erasure.Through
			after.Erasures[person] = erasure
		}
	}
	return &after
}

// person spares the hash where no rule names anyone.
func (r *Rules) person(employee string) Person {
	if len(r.Holds) == 0 && len(r.Erasures) == 0 {
		return Person{}
	}
	return r.Key.Person(employee)
}
