package inbox

import (
	"cmp"

	"crumbs/model/retention"
)

// Census counts files by what the rules say of them.
type Census struct {
	retention.FileCounts
	Waiting int64 // of the total, those not yet imported
	// Doomed are those that a sweep would destroy.
	Doomed int64
	// Erased are those that an erasure dooms, and ErasedHeld those that it would but for a hold.
	Erased, ErasedHeld int64
}

// Count adds the inbox's files to the census. The rules need not be the stored ones.
func (b *Box) Count(rules *retention.Rules, census *Census) error {
	return b.count(rules, census, func(*shelf) bool { return true })
}

// CountUrgent is Count without the batches in done/ that can hold nothing
// overdue.
func (b *Box) CountUrgent(rules *retention.Rules, census *Census) error {
	return b.count(rules, census, func(s *shelf) bool { return !b.isCalm(s, rules, rules.Now.Add(-rules.Policy.Grace())) })
}

func (b *Box) count(rules *retention.Rules, census *Census, wanted func(*shelf) bool) error {
	shelves, err := b.shelves()
	for _, listed := range shelves {
		if s := new(*listed); wanted(s) { // a copy, so that only one is in memory
			err = cmp.Or(err, b.load(s, rules))
			for _, u := range s.uploads {
				census.add(rules, s, u.record)
			}
		}
	}
	return failure("read", err)
}

func (c *Census) add(rules *retention.Rules, s *shelf, r *record) {
	verdict := r.judge(rules)
	c.Count(rules, verdict, 1)
	count := func(n *int64, is bool) {
		if is {
			*n++
		}
	}
	count(&c.Waiting, s.isWaiting())
	count(&c.Failed, s.isFailed())
	count(&c.Doomed, s.mustGo(r, verdict, rules))
	count(&c.Erased, verdict.Erased && !verdict.Held)
	count(&c.ErasedHeld, verdict.Erased && verdict.Held)
}
