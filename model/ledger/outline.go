package ledger

import (
	"reflect"

	"crumbs/model/retention"
)

// Outline is what stays in memory of a ledger that was read from end to end.
type Outline struct {
	Length int
	Sums   Sums
	// Notable has the entries in order, without those that only count the work of a job or a read.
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
	return !e.Kind.is(frequent) || e.Policy != nil || e.Hold != nil || e.Faults != nil ||
		e.Baseline != nil || e.Retraction != nil || e.Package != nil
}

// Settle gives the event that closes an incident. It records the difference between the sums
// and the database, so that the two agree from then on.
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

func lastGroups(entries []Entry) (groups []retention.GroupPolicy) {
	for i := range entries {
		if entries[i].Policy != nil {
			groups = entries[i].Groups
		}
	}
	return groups
}
