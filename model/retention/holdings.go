package retention

import (
	"time"

	"crumbs/model/day"
)

// Holdings is what one place has, in days, files or backfills, as the rules see it.
type Holdings struct {
	Standing
	// Erased has an entry for each erased person of whom something may be left.
	Erased map[Person]Remains
}

// Remains is what a place still has of one erased person.
type Remains struct {
	Held int64 `json:"held,omitempty"` // kept by a hold, the person's own or a colleague's
	Left int64 `json:"left,omitempty"` // due to be destroyed
	// Unknown counts what could not be read, attributed or reached, and so may be the person's.
	Unknown int64 `json:"unknown,omitempty"`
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

// ErasedSince gives the time of the first erasure that covers a person's day.
func (r *Rules) ErasedSince(person Person, date day.Date) (time.Time, bool) {
	erasure, ok := r.Erasures[person]
	return erasure.At, ok && date <= erasure.Through
}
