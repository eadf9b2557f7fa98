package ledger

import "crumbs/model/retention"

// Actual is what a database holds, in the terms in which the ledger records it.
type Actual struct {
	Database    DatabaseID
	Policy      retention.Policy
	RulesDigest int64
	Days        int64
	DaysSeal    int64
}

// Reconciliation says where a database is not as its ledger says.
type Reconciliation struct {
	Rows Rows // summed over the whole ledger

	Foreign, PolicyDiffers, RulesDiffer, BalanceDiffers bool
	// SealDiffers is set only where the balance does not show it already.
	SealDiffers bool
}

// Reconcile compares a whole ledger with the state that it should lead to.
func Reconcile(entries []Entry, present Actual) (r Reconciliation) {
	var rulesDigest int64
	for i := range entries {
		entry := &entries[i]
		r.Rows.Add(entry.Rows)
		rulesDigest ^= entry.RulesDigest
		if entry.Database != nil {
			r.Foreign = *entry.Database != present.Database
		}
		if entry.Policy != nil {
			r.PolicyDiffers = *entry.Policy != present.Policy
		}
	}
	r.RulesDiffer = rulesDigest != present.RulesDigest
	r.BalanceDiffers = r.Rows.Balance() != present.Days
	r.SealDiffers = !r.BalanceDiffers && r.Rows.Seal != present.DaysSeal
	return r
}
