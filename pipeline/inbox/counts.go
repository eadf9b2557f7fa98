package inbox

import (
	"cmp"

	"crumbs/model/retention"
)

// Counts sorts the files of inboxes by their retention state.
type Counts struct {
	retention.FileCounts
	Waiting int64 // of the total, those not yet imported
	// ToDestroy are those that a sweep would destroy.
	ToDestroy int64
	// Erased are those that an erasure requires destroying, and ErasedHeld those of them that a hold keeps.
	Erased, ErasedHeld int64
}

// Count adds the inbox's files to the counts. The rules need not be the stored ones.
func (ib *Inbox) Count(rules *retention.Rules, counts *Counts) error {
	return ib.count(rules, counts, func(*section) bool { return true })
}

// CountForStatus is Count without the batches in done/ that can hold nothing
// overdue.
func (ib *Inbox) CountForStatus(rules *retention.Rules, counts *Counts) error {
	return ib.count(rules, counts, func(s *section) bool { return !ib.nothingDueBy(s, rules, rules.Now.Add(-rules.Policy.Grace())) })
}

func (ib *Inbox) count(rules *retention.Rules, counts *Counts, wanted func(*section) bool) error {
	sections, err := ib.sections()
	for _, listed := range sections {
		if s := new(*listed); wanted(s) { // a copy, so that only one loaded section is in memory
			err = cmp.Or(err, ib.load(s, rules))
			for _, u := range s.uploads {
				counts.add(rules, s, u.record)
			}
		}
	}
	return stepError("read", err)
}

func (c *Counts) add(rules *retention.Rules, s *section, r *record) {
	state := r.judge(rules)
	c.Count(rules, state, 1)
	count := func(n *int64, is bool) {
		if is {
			*n++
		}
	}
	count(&c.Waiting, s.isWaiting())
	count(&c.Failed, s.isFailed())
	count(&c.ToDestroy, s.mustDestroy(r, state, rules))
	count(&c.Erased, state.Erased && !state.Held)
	count(&c.ErasedHeld, state.Erased && state.Held)
}
