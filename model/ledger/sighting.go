package ledger

import (
	"slices"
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

// RuleKinds are the entries whose loss would bring back what was erased, retracted or forbidden, or destroy held days.
var RuleKinds = []Kind{HoldPlaced, HoldReleased, ErasureOrdered, RetractionOrdered, PolicyChanged, RosterLoaded}

// Has reports whether the incident has a fault of the code.
func (i *Incident) Has(code FaultCode) bool {
	return slices.ContainsFunc(i.Faults, func(f RecordedFault) bool { return f.Code == code })
}
