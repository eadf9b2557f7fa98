package retention

import (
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
