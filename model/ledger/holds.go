package ledger

import (
	"slices"

	"crumbs/model/retention"
)

// SealedHold is a hold in force, with a keyed hash of whom and what it covers.
type SealedHold struct {
	Hold
	Digest int64 `json:"seal,string"`
}

// SealHolds gives the holds that are in force under the rules.
func SealHolds(rules *retention.Rules) (holds []SealedHold) {
	for _, hold := range rules.Holds {
		if hold.ReleasedAt.IsZero() {
			alone := retention.Rules{Key: rules.Key, Holds: []retention.Hold{hold}}
			holds = append(holds, SealedHold{Hold{hold.Number, hold.Everyone}, alone.Digest()})
		}
	}
	return holds
}

// HoldsInForce gives the holds that the entries place and do not release.
func HoldsInForce(entries []Entry) (holds []SealedHold) {
	for i := range entries {
		switch entry := &entries[i]; {
		case entry.Baseline != nil:
			holds = slices.Clone(entry.Baseline.Holds)
		case entry.Hold == nil:
		case entry.Kind == HoldPlaced:
			holds = append(holds, SealedHold{*entry.Hold, entry.RulesDigest})
		default:
			// A hold that was deleted by hand may have left its number to a later one.
			for j, hold := range slices.Backward(holds) {
				if hold.Number == entry.Hold.Number {
					holds = slices.Delete(holds, j, j+1)
					break
				}
			}
		}
	}
	return holds
}

// LostHolds gives those of the recorded holds that the rules lack, or have with
// another person or other dates.
func LostHolds(recorded []SealedHold, rules *retention.Rules) []SealedHold {
	present := SealHolds(rules)
	return slices.DeleteFunc(slices.Clone(recorded), func(hold SealedHold) bool { return slices.Contains(present, hold) })
}
