package retention

import (
	"slices"
	"time"

	"crumbs/model/day"
)

// Tightening records that some people's terms became stricter. Their stored days are changed
// at once. Raw files cannot be edited, so this record makes them expire sooner.
type Tightening struct {
	At time.Time
	// Days is the people's new retention, or 0 if it was their rules of collection that changed.
	Days   int
	People []Person // sorted by ComparePeople
}

// Concerns reports whether the person is one of the People.
func (t *Tightening) Concerns(person Person) bool {
	_, found := slices.BinarySearchFunc(t.People, person, ComparePeople)
	return found
}

// FileExpiry is when a file must go that arrived before the tightening and holds a day of this
// date for one of the People.
func (t *Tightening) FileExpiry(date day.Date) time.Time {
	if t.Days == 0 {
		return t.At
	}
	return Later(t.At, time.Unix(date.EarliestExpiry(t.Days), 0).UTC())
}

// TighteningsSince lists those that were made after t.
func (r *Rules) TighteningsSince(t time.Time) []Tightening {
	first := len(r.Tightenings)
	for first > 0 && r.Tightenings[first-1].At.After(t) {
		first--
	}
	return r.Tightenings[first:]
}
