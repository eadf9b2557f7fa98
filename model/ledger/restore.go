package ledger

import (
	"slices"
	"time"
)

// Restore says what a database was loaded from. The entry's Rows account for the
// days that it did not get: as purged or erased, or else as adjusted.
type Restore struct {
	// TakeOver is false for a drill, which may use no inbox and no backup.
	TakeOver bool `json:"takeOver,omitempty"`
	// DaysAt is when the backup last had every day.
	DaysAt       time.Time `json:"daysAt"`
	DamagedDates int       `json:"damagedDates,omitempty"`
}

// Sums is a ledger up to an entry, added up, so that it can be reconciled again
// without reading those entries.
type Sums struct {
	Head  Head  `json:"head"`
	Total Event `json:"total"`
	// Rules is the last entry that was one of the RuleKinds.
	Rules Head `json:"rules,omitzero"`
}

// Add adds the entry that follows Head.
func (s *Sums) Add(entry *Entry) {
	s.Head = entry.Head
	s.Total.Rows.Add(entry.Rows)
	s.Total.RulesDigest ^= entry.RulesDigest
	if slices.Contains(RuleKinds, entry.Kind) {
		s.Rules = entry.Head
	}
	if entry.Policy != nil {
		s.Total.Policy = entry.Policy
	}
	if entry.Database != nil {
		s.Total.Database = entry.Database
	}
}
