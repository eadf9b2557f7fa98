package ledger

import "slices"

// frequentKinds are those of which a ledger can have millions.
var frequentKinds = []Kind{Write, Import, Destruction, Purge, InboxSweep, Run, Read, OverdueFound}

// Outline is what stays in memory of a ledger that was read from end to end.
type Outline struct {
	Length int
	Sums   Sums
	// Notable has, in order, all but the entries that only count the work of a job or a read.
	Notable []Entry
}

// Add takes in the next entry.
func (o *Outline) Add(entry *Entry) {
	o.Length++
	o.Sums.Add(entry)
	if entry.isNotable() {
		o.Notable = append(o.Notable, *entry)
	}
}

func (e *Entry) isNotable() bool {
	return !slices.Contains(frequentKinds, e.Kind) || e.Policy != nil || e.Hold != nil || e.Faults != nil ||
		e.Baseline != nil || e.Retraction != nil || e.Package != nil
}
