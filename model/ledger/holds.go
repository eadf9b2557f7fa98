package ledger

import (
	"slices"

	"crumbs/model/retention"
)

// RecordedHold is a hold in force as the ledger has it, with a digest of whom and what it
// covers.
type RecordedHold struct {
	Hold
	Digest int64 `json:"seal,string"`
}

// HoldsToRecord gives the holds that are in force under the rules.
func HoldsToRecord(rules *retention.Rules) (holds []RecordedHold) {
	for _, hold := range rules.Holds {
		if hold.ReleasedAt.IsZero() {
			alone := retention.Rules{Key: rules.Key, Holds: []retention.Hold{hold}}
			holds = append(holds, RecordedHold{Hold{hold.Number, hold.Everyone}, alone.Digest()})
		}
	}
	return holds
}

// HoldsInForce gives the holds that the entries place and do not release.
func HoldsInForce(entries []Entry) (holds []RecordedHold) {
	for i := range entries {
		switch entry := &entries[i]; {
		case entry.Baseline != nil:
			holds = slices.Clone(entry.Baseline.Holds)
		case entry.Hold == nil:
		case entry.Kind == HoldPlaced:
			holds = append(holds, RecordedHold{*entry.Hold, entry.RulesDigest})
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
func LostHolds(recorded []RecordedHold, rules *retention.Rules) []RecordedHold {
	present := HoldsToRecord(rules)
	return slices.DeleteFunc(slices.Clone(recorded), func(hold RecordedHold) bool { return slices.Contains(present, hold) })
}
