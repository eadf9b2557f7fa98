package inbox

import (
	"crumbs/model/retention"
)

// Identify learns whose days the waiting uploads hold, for those that arrived
// before an erasure. dryRun reads them as an import would, and stores nothing.
// Survey and Sweep then go by what it found, and only Sweep writes that down.
func (ib *Inbox) Identify(rules *retention.Rules, dryRun func(*Intake) error) error {
	if len(rules.Erasures) == 0 {
		return nil
	}
	s, in, erasures := &section{dir: waitingDir}, ib.newIntake(rules), erasuresDigest(rules)
	if err := ib.load(s, rules); err != nil {
		return stepError("read", err)
	}
	for _, u := range s.uploads {
		readable := !u.irregular && !u.incomplete && !u.hasTemporaryName()
		if readable && u.record.IdentifiedFor != erasures && len(rules.ErasedAfter(u.record.Arrived)) > 0 {
			in.accept(u)
		}
	}
	if in.IsEmpty() {
		return nil
	}
	err := dryRun(in)
	for _, a := range in.attempts {
		if a.unread > 0 || !ib.isUnchanged(a.upload) {
			continue
		}
		found := a.contents()
		// An owner that was known by its stored days stays known when they have gone.
		found.AllKnown = found.AllKnown || a.record.AllKnown
		if found.IdentifiedFor = erasures; found.Identified.IsZero() {
			found.Identified = rules.Now
		}
		ib.identified[a.record.Names[0]] = found
	}
	return err
}
