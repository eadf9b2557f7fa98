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

// Reconciliation says where a database is not as its ledger says.
type Reconciliation struct {
	Rows   Rows // summed over the whole ledger
	Faults []Fault

	rulesDigest int64
}

// Reconcile compares a whole ledger with the state that it should lead to.
func Reconcile(entries []Entry, present Actual) (r Reconciliation) {
	database := present.Database
	for i := range entries {
		entry := &entries[i]
		r.Rows.Add(entry.Rows)
		r.rulesDigest ^= entry.RulesDigest
		if entry.Database != nil {
			database = *entry.Database
		}
	}
	addIf := func(differs bool, fault Fault) {
		if differs {
			r.Faults = append(r.Faults, fault)
		}
	}
	policy, balanced := LastPolicy(entries), r.Rows.Balance() == present.Days
	addIf(!balanced, Fault{Code: BalanceDiffers, Count: present.Days, Expected: r.Rows.Balance()})
	addIf(balanced && r.Rows.Seal != present.DaysSeal, Fault{Code: SealDiffers})
	addIf(database != present.Database, Fault{Code: ForeignLedger})
	addIf(policy != nil && *policy != present.Policy, Fault{Code: PolicyDiffers})
	addIf(r.rulesDigest != present.RulesDigest, Fault{Code: RulesDiffer})
	return r
}

// LastPolicy is nil if the entries have none.
func LastPolicy(entries []Entry) *retention.Policy {
	for i := range slices.Backward(entries) {
		if entries[i].Policy != nil {
			return entries[i].Policy
		}
	}
	return nil
}

func lastGroups(entries []Entry) (groups []retention.GroupPolicy) {
	for i := range entries {
		if entries[i].Policy != nil {
			groups = entries[i].Groups
		}
	}
	return groups
}

// Settle gives the event after which Reconcile finds nothing.
func Settle(entries []Entry, present Actual) Event {
	sums := Reconcile(entries, present)
	event := Event{
		Kind: IncidentClosed, Database: &present.Database, RulesDigest: sums.rulesDigest ^ present.RulesDigest,
		Rows: Rows{Adjusted: present.Days - sums.Rows.Balance(), Seal: sums.Rows.Seal ^ present.DaysSeal},
	}
	if last := LastPolicy(entries); last == nil || *last != present.Policy || !reflect.DeepEqual(lastGroups(entries), present.Groups) {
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
