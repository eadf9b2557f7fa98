package ledger

import (
	"time"
)

// Sighting is how far a ledger had come when a place outside its database last
// saw it. A database that lacks those entries was rolled back.
type Sighting struct {
	At   time.Time `json:"at"`
	Head Head      `json:"head"`
	// Rules is the last entry that was one of the RuleKinds, if it is known.
	Rules Head `json:"rules,omitzero"`
}

// RuleKinds are the entries that change the rules. A database that has lost one could destroy
// held days, or take back what was erased, retracted or forbidden.
var RuleKinds = []Kind{HoldPlaced, HoldReleased, ErasureOrdered, RetractionOrdered, PolicyChanged, RosterLoaded}
