package retention

import (
	"errors"
	"maps"
	"math"
	"slices"
	"time"

	"crumbs/model/day"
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

// NamedHold is a hold in force, with the names that the ledger never gets.
type NamedHold struct {
	Number   int64     `json:"number"`
	Employee string    `json:"employee,omitempty"` // empty for everyone
	Everyone bool      `json:"everyone"`
	Case     string    `json:"case"`
	From     *day.Date `json:"from"`
	To       *day.Date `json:"to"`
	PlacedAt time.Time `json:"placedAt"`
}

// Spans reports whether a date is within the hold's.
func (h *NamedHold) Spans(date day.Date) bool {
	return (h.From == nil || *h.From <= date) && (h.To == nil || date <= *h.To)
}

// HoldsOfCase gives the holds with a case reference, or an error if there is none.
func HoldsOfCase(holds []NamedHold, caseRef string) ([]NamedHold, error) {
	holds = slices.DeleteFunc(slices.Clone(holds), func(h NamedHold) bool { return h.Case != caseRef })
	if len(holds) == 0 {
		return nil, errors.New("no hold in force has that case reference; `crumbs hold list` shows them")
	}
	return holds, nil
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

// HoldsByName reports whether a hold in force names one of the ids.
func (r *Rules) HoldsByName(ids []string) bool {
	return slices.ContainsFunc(ids, func(id string) bool {
		person := r.person(id)
		return slices.ContainsFunc(r.Holds, func(h Hold) bool { return !h.Everyone && h.Person == person && h.ReleasedAt.IsZero() })
	})
}

// WithHolds gives the rules as they will be with more holds.
func (r *Rules) WithHolds(holds []NamedHold) *Rules {
	after := *r
	after.Holds = slices.Clone(r.Holds)
	for _, hold := range holds {
		from, to := hold.Dates()
		after.Holds = append(after.Holds, Hold{Everyone: hold.Everyone, Person: r.Key.Person(hold.Employee), From: from, To: to})
	}
	return &after
}

// HoldsEveryone reports whether no row of the date may be destroyed.
func (r *Rules) HoldsEveryone(date day.Date) bool {
	return slices.ContainsFunc(r.Holds, func(h Hold) bool { return h.Everyone && h.ReleasedAt.IsZero() && h.spans(date) })
}

// LastHold is the highest number that a hold has.
func (r *Rules) LastHold() (number int64) {
	for i := range r.Holds {
		number = max(number, r.Holds[i].Number)
	}
	return number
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
