package retention

import (
	"errors"
	"slices"
	"time"

	"crumbs/model/day"
)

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
