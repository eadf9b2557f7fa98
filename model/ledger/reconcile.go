package ledger

import (
	"reflect"
	"slices"

	"crumbs/model/retention"
)

// Actual is what a database holds, in the terms in which the ledger records it.
type Actual struct {
	Database    DatabaseID
	Policy      retention.Policy
	Groups      []retention.GroupPolicy
	RulesDigest int64
	Days        int64
	DaysSeal    int64
}

// Faults says where a database is not as the sums of its whole ledger say.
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

func lastGroups(entries []Entry) (groups []retention.GroupPolicy) {
	for i := range entries {
		if entries[i].Policy != nil {
			groups = entries[i].Groups
		}
	}
	return groups
}

// Settle gives the event after which the sums show no fault.
func (o *Outline) Settle(present Actual) Event {
	total := &o.Sums.Total
	event := Event{
		Kind: IncidentClosed, Database: &present.Database, RulesDigest: total.RulesDigest ^ present.RulesDigest,
		Rows: Rows{Adjusted: present.Days - total.Rows.Balance(), Seal: total.Rows.Seal ^ present.DaysSeal},
	}
	if last := total.Policy; last == nil || *last != present.Policy || !reflect.DeepEqual(lastGroups(o.Notable), present.Groups) {
		event.Policy, event.Groups = &present.Policy, present.Groups
	}
	return event
}

// FaultsOf sums up the breaks in a chain.
func FaultsOf(breaks []Break) (faults []Fault) {
	removed, edited := Fault{Code: EntriesRemoved}, Fault{Code: EntriesEdited}
	for _, broken := range slices.Backward(breaks) {
		fault := &edited
		if broken.Missing {
			fault = &removed
		}
		fault.Count, fault.Entry = fault.Count+1, broken.Seq
	}
	return slices.DeleteFunc([]Fault{removed, edited}, func(f Fault) bool { return f.Count == 0 })
}
