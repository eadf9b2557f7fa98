package ledger

import (
	"slices"
	"time"

	"crumbs/model/retention"
)

// DelayOf sums up how long days or files waited to be destroyed. Erased ones count only if
// they were overdue. It is nil if none counts.
func DelayOf(rules *retention.Rules, destroyed []retention.State) *Delay {
	var (
		waits    []int64
		standing retention.Standing
	)
	for _, state := range destroyed {
		if state.Expired || rules.IsOverdue(state) {
			waits = append(waits, int64(rules.Now.Sub(state.Due)/time.Second))
			standing.Count(rules, state, 1)
		}
	}
	if len(waits) == 0 {
		return nil
	}
	slices.Sort(waits)
	return &Delay{
		Count: int64(len(waits)), TypicalSeconds: waits[len(waits)/2], WorstSeconds: waits[len(waits)-1],
		Late: OverdueOf(standing),
	}
}

// OverdueOf is nil if nothing is overdue.
func OverdueOf(standing retention.Standing) *Overdue {
	if standing.Overdue == 0 {
		return nil
	}
	return &Overdue{Count: standing.Overdue, Since: standing.OverdueSince.UTC()}
}
