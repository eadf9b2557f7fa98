package ledger

import (
	"slices"
	"time"
)

// FaultCode names a way in which a database is not as crumbs left it.
type FaultCode uint8

// The codes.
const (
	EntriesRemoved FaultCode = iota
	EntriesEdited
	ForeignLedger
	BalanceDiffers
	SealDiffers
	PolicyDiffers
	RulesDiffer
	KeyChanged
	RowsEdited
	PartitionsChanged
	ObjectsChanged
	SecretsGranted
	CopiesMade
	ForeignPublication
	WrongTimes
	RolledBack
	LogEditedByHand
	RosterDiffers
	PointsForbidden

	// FaultCodes is the number of codes.
	FaultCodes
)

var faultNames = [FaultCodes]struct{ code, label string }{
	EntriesRemoved:     {"entries-removed", "ledger entries were removed"},
	EntriesEdited:      {"entries-edited", "the ledger was edited"},
	ForeignLedger:      {"foreign-ledger", "the ledger is that of another database"},
	BalanceDiffers:     {"balance-differs", "rows were added or removed by hand"},
	SealDiffers:        {"seal-differs", "rows were replaced by hand"},
	PolicyDiffers:      {"policy-differs", "the policy was changed by hand"},
	RulesDiffer:        {"rules-differ", "holds or erasures were changed by hand"},
	RosterDiffers:      {"roster-differs", "the roster was changed by hand"},
	PointsForbidden:    {"points-forbidden", "stored days have points that the rules of collection keep out"},
	KeyChanged:         {"key-changed", "the database's secret key was changed"},
	RowsEdited:         {"rows-edited", "rows were edited or added by hand"},
	PartitionsChanged:  {"partitions-changed", "partitions were added or detached by hand"},
	ObjectsChanged:     {"objects-changed", "crumbs' own database objects were changed"},
	SecretsGranted:     {"secrets-granted", "another role was given access to what only crumbs may read"},
	CopiesMade:         {"copies-made", "a view or index keeps or shows days past their expiry"},
	ForeignPublication: {"foreign-publication", "a publication sends more than days, or not all that happens to them"},
	RolledBack:         {"rolled-back", "the database was rolled back to an earlier state"},
	WrongTimes:         {"wrong-times", "ledger entries are dated after the database's clock"},
	LogEditedByHand:    {"log-edited", "the operator log was changed by hand"},
}

func (c FaultCode) String() string { return faultNames[c].code }

// Label says what happened, for an operator.
func (c FaultCode) Label() string { return faultNames[c].label }

// MarshalText writes the code.
func (c FaultCode) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText reads a code.
func (c *FaultCode) UnmarshalText(code []byte) error {
	for *c = range FaultCodes {
		if c.String() == string(code) {
			return nil
		}
	}
	return ErrUnknown
}

// Fault is what a check found of one code.
type Fault struct {
	Code     FaultCode `json:"code"`
	Count    int64     `json:"count,omitempty"`
	Expected int64     `json:"expected,omitempty"` // what the ledger says Count should be
	Entry    int64     `json:"entry,omitempty"`    // the first that is affected
}

// RecordedFault is a fault with the time when a check first found it.
type RecordedFault struct {
	Fault
	FoundAt time.Time `json:"foundAt"`
}

// Incident is the faults that were found since the previous incident was closed, one of each
// code.
type Incident struct {
	Faults []RecordedFault `json:"faults"`
	// Entry and ClosedAt are zero while the incident is open.
	Entry    int64     `json:"entry,omitempty"`
	ClosedAt time.Time `json:"closedAt,omitzero"`
}

// Add notes faults, and gives those whose code is new to the incident.
func (i *Incident) Add(at time.Time, faults ...Fault) (added []Fault) {
	for _, fault := range faults {
		known := slices.IndexFunc(i.Faults, func(f RecordedFault) bool { return f.Code == fault.Code })
		if known < 0 {
			i.Faults, added = append(i.Faults, RecordedFault{fault, at}), append(added, fault)
		} else if fault.Count > i.Faults[known].Count {
			i.Faults[known].Fault = fault
		}
	}
	return added
}

// Incidents gives the incidents that entries record: those that were closed,
// oldest first, and the open one, which may have no faults.
func Incidents(entries []Entry) (closed []Incident, open Incident) {
	for i := range entries {
		entry := &entries[i]
		open.Add(entry.At, entry.Faults...)
		if entry.Baseline != nil {
			open.Entry, open.ClosedAt = entry.Seq, entry.At
			closed, open = append(closed, open), Incident{}
		}
	}
	return closed, open
}

// Baseline accepts the database as it stood when an incident was closed. The
// Rows and RulesDigest of its entry bring the ledger's sums into line with it.
type Baseline struct {
	// Past is Chain.Past of the earlier entries. Their breaks are excused only while it matches,
	// so a further edit shows again.
	Past Hash `json:"past"`
	// Holds are those in force.
	Holds []RecordedHold `json:"holds,omitempty"`
	// Kept are keyed hashes of the edited rows that a hold kept.
	Kept []int64 `json:"kept,omitempty"`
}

// FaultsOf sums up the breaks in a chain.
func FaultsOf(breaks []Break) (faults []Fault) {
	removed, edited := Fault{Code: EntriesRemoved}, Fault{Code: EntriesEdited}
	for _, broken := range slices.Backward(breaks) {
		fault := &edited
		if broken.Missing {
			fault = &removed
		}
		fault.Count, fault.Entry = fault.Count+1, broken.Seq
	}
	return slices.DeleteFunc([]Fault{removed, edited}, func(f Fault) bool { return f.Count == 0 })
}

// Has reports whether the incident has a fault of the code.
func (i *Incident) Has(code FaultCode) bool {
	return slices.ContainsFunc(i.Faults, func(f RecordedFault) bool { return f.Code == code })
}
