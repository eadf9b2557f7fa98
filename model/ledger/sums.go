package ledger

import (
	"slices"

	"crumbs/model/retention"
)

// Sums adds up a ledger as far as Head. A database can be compared with it, and the entries
// need not be read again.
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

// Actual is what a database really holds, in a form that can be compared with Sums.
type Actual struct {
	Database    DatabaseID
	Policy      retention.Policy
	Groups      []retention.GroupPolicy
	RulesDigest int64
	Days        int64
	DaysSeal    int64
}

// Faults lists the ways in which a database differs from the sums of its whole ledger.
func (s *Sums) Faults(present Actual) (faults []Fault) {
	addIf := func(differs bool, fault Fault) {
		if differs {
			faults = append(faults, fault)
		}
	}
	total := &s.Total
	balanced := total.Rows.Balance() == present.Days
	addIf(!balanced, Fault{Code: BalanceDiffers, Count: present.Days, Expected: total.Rows.Balance()})
	addIf(balanced && total.Rows.Seal != present.DaysSeal, Fault{Code: SealDiffers})
	addIf(total.Database != nil && *total.Database != present.Database, Fault{Code: ForeignLedger})
	addIf(total.Policy != nil && *total.Policy != present.Policy, Fault{Code: PolicyDiffers})
	addIf(total.RulesDigest != present.RulesDigest, Fault{Code: RulesDiffer})
	return faults
}
