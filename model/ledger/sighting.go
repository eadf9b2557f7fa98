package ledger

import (
	"time"

	"crumbs/model/retention"
)

// Sighting is how far a ledger had come when a place outside its database last
// saw it. A database that lacks those entries was rolled back.
type Sighting struct {
	At   time.Time `json:"at"`
	Head Head      `json:"head"`
	// Rules is the last entry that was one of the RuleKinds, if it is known.
	Rules Head `json:"rules,omitzero"`
	// Holds are those that were in force.
	Holds []retention.Scope `json:"holds,omitempty"`
}

// MissingHolds gives the holds that were seen and that a database lacks, by its rules and its
// entries about holds. One that was repeated, or had a stand-in, counts even after its release.
func (s *Sighting) MissingHolds(rules *retention.Rules, entries []Entry) (missing []retention.Scope) {
	present := map[retention.Scope]bool{}
	for _, hold := range rules.Holds {
		if hold.ReleasedAt.IsZero() || hold.ReleasedAt.After(s.At) {
			present[hold.Scope()] = true
		}
	}
	for i := range entries {
		if entries[i].At.After(s.At) {
			present[entries[i].StandsIn] = true
		}
	}
	for _, scope := range s.Holds {
		if !present[scope] {
			missing, present[scope] = append(missing, scope), true
		}
	}
	return missing
}

// RuleKinds are the entries that change the rules. A database that has lost one could destroy
// held days, or take back what was erased, retracted or forbidden.
var RuleKinds = []Kind{HoldPlaced, HoldReleased, ErasureOrdered, RetractionOrdered, PolicyChanged, RosterLoaded}
