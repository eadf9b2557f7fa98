package retention

import (
	"strings"
	"sync"
	"time"

	"crumbs/model/day"
	"crumbs/model/outcome"
)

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
	History []PolicyPeriod
	// ShortenedAt is when retention was last cut, if ever.
	ShortenedAt time.Time
	Holds       []Hold // released ones too
	Erasures    map[Person]Erasure
	// Generation rises with every change to the policy, roster, holds or erasures.
	Generation int64

	people *sync.Map // of Person by employee id; nil unless RememberPeople was called
}

// Settings say how to turn an input into parts under these rules.
func (r *Rules) Settings(zones day.Zones) day.Settings {
	return day.Settings{Now: r.Now.Unix(), RetentionDays: r.Policy.RetentionDays, ThresholdM: r.Policy.ThresholdM, Zones: zones}
}

// State is where a day, a file or a log entry stands under the rules.
type State struct {
	Expired bool
	Erased  bool
	Held    bool
	// Due is the time from which the day could have been destroyed. It is zero unless MustDestroy.
	Due time.Time
}

// MustDestroy reports whether the day must be destroyed.
func (s State) MustDestroy() bool { return !s.Held && (s.Expired || s.Erased) }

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

// ExpiredAt is the moment from which a stored day counts as expired. If a shorter policy moved
// its expiry into the past, that is cutAt, the time of the change, so the day is not overdue
// at once. No seal covers cutAt, so it is capped at the last recorded cut.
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

// person skips the costly hash if no hold or erasure could match it.
func (r *Rules) person(employee string) Person {
	if len(r.Holds) == 0 && len(r.Erasures) == 0 {
		return Person{}
	}
	return r.Person(employee)
}

// RememberPeople has Person hash each id only once, which matters to a pass over all days.
func (r *Rules) RememberPeople() { r.people = new(sync.Map) }

// Person stands for an employee under the rules' key.
func (r *Rules) Person(employee string) Person {
	if r.people == nil {
		return r.Key.Person(employee)
	}
	person, known := r.people.Load(employee)
	if !known {
		person = r.Key.Person(employee)
		r.people.Store(strings.Clone(employee), person)
	}
	return person.(Person)
}
