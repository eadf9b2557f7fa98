package retention

import (
	"slices"
	"time"

	"crumbs/model/day"
)

// Erasure is what remembers that someone's days must not come back.
type Erasure struct {
	// Number names it in the ledger. It is 0 for one that was made without a number.
	Number int64
	At     time.Time
	// Through is the last date covered: that of the erasure, or of a later day
	// that was stored then.
	Through day.Date
	// Due says that no purge has finished since the erasure, or since the release
	// of a hold that stood in its way.
	Due bool
	// HeldDays is how many of the days that purge had to keep, or nil if none has counted them.
	HeldDays *int64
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

// Erasing gives the rules as they will be once a person is erased whose last stored day is of that date.
func (r *Rules) Erasing(person Person, lastStored day.Date) *Rules {
	erasure := Erasure{Number: 1, At: r.Now, Through: max(day.DateOf(r.Now, time.UTC), lastStored), Due: true}
	after := *r
	after.Erasures = map[Person]Erasure{}
	for other, e := range r.Erasures {
		after.Erasures[other], erasure.Number = e, max(erasure.Number, e.Number+1)
	}
	if before, again := r.Erasures[person]; again {
		erasure.Earlier, erasure.Through = before.All(), max(erasure.Through, before.Through)
	}
	after.Erasures[person] = erasure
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
