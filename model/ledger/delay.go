package ledger

import (
	"slices"
	"time"

	"crumbs/model/retention"
)

// DelayOf sums up the wait of the expired days or files among those that are
// being destroyed, and of erased ones that are late. It is nil if there are none.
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
