package ledger

import (
	"fmt"
	"slices"

	"crumbs/model/day"
)

// Retraction says which dates of an employee's an operator took back.
type Retraction struct {
	From    day.Date `json:"from"`
	To      day.Date `json:"to"`
	GPXOnly bool     `json:"gpxOnly,omitempty"`
	// Finishes are the RetractionOrdered entries whose work is now done.
	Finishes []int64 `json:"finishes,omitempty"`
}

func (r *Retraction) String() string {
	if r.GPXOnly {
		return fmt.Sprintf("the GPX points of %s to %s", r.From, r.To)
	}
	return fmt.Sprintf("the days of %s to %s", r.From, r.To)
}

// Covers reports whether r takes back all that other does, given the same employee.
func (r *Retraction) Covers(other *Retraction) bool {
	return r.From <= other.From && other.To <= r.To && (!r.GPXOnly || other.GPXOnly)
}

// UnfinishedRetractions gives the RetractionOrdered entries that no later one finishes.
func UnfinishedRetractions(entries []Entry) (open []Entry) {
	for i := range entries {
		switch entry := &entries[i]; {
		case entry.Retraction == nil:
		case entry.Kind == RetractionOrdered:
			open = append(open, *entry)
		default:
			open = slices.DeleteFunc(open, func(order Entry) bool { return slices.Contains(entry.Retraction.Finishes, order.Seq) })
		}
	}
	return open
}
