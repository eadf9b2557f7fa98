package reports

import (
	"cmp"
	"slices"

	"crumbs/model/ledger"
)

// Finding is a code with the figures that its wording needs.
type Finding struct {
	Code     Code   `json:"code"`
	Count    int64  `json:"count,omitempty"`
	Expected int64  `json:"expected,omitempty"` // what the ledger says Count should be
	Erased   int64  `json:"erased,omitempty"`   // how many of Count an erasure covers
	Entry    int64  `json:"entry,omitempty"`    // of the ledger
	Phones   Phones `json:"phones,omitzero"`
	Seconds  int64  `json:"seconds,omitempty"`
	Span     Span   `json:"span,omitzero"`
}

// Code names a kind of finding. Each ledger.FaultCode is one, and the constants below are the
// rest.
type Code uint8

// The codes. Within a severity, reports list findings in this order.
const (
	DaysOverdue Code = Code(ledger.FaultCodes) + iota
	FilesOverdue
	CopiesOverdue

	Drill
	IncidentOpen
	BeforeCreation
	InTheFuture
	NoActivity
	DaysOverdueNow
	FilesOverdueNow
	PurgeGap
	PurgeFailed
	ErasureUnfinished
	RetractionUnfinished
	JobsFailed
	NothingStored
	PolicyLoosened
	EveryoneHeld
	ClockTrusted
	HeldFilesDiscarded
	InboxForgotten
	TempFilesForgotten
	MaybeOverdue
	InboxUnseen
	BackupTrouble
	BackupLeft
	SourceKeepsExpired
	SourceUnread
	SourceUnseen
	WALArchived
	ReplicationSlots
	StatementsLogged
	StandbysWithoutSlot
	ValuesLogged
	ObjectsUnchecked
	PhonesKeepExpired

	IncidentClosed
	Restored
	NoPurgeYet
	HoldsInForce
	ErasureHeld
	InputsRejected
	FilesDiscarded

	codeCount
)

// CodeOf gives the finding that reports a fault.
func CodeOf(fault ledger.FaultCode) Code { return Code(fault) }

func (c Code) String() string { return c.wording().code }

// MarshalText writes the code.
func (c Code) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// Severity says what a finding does to the verdict.
type Severity uint8

// Only a Failure makes a period not compliant.
const (
	Failure Severity = iota
	Warning
	Note
)

func (s Severity) String() string {
	return [...]string{Failure: "failure", Warning: "warning", Note: "note"}[s]
}

// MarshalText writes the severity's code.
func (s Severity) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// Severity is the same for every finding of a code.
func (c Code) Severity() Severity { return c.wording().severity }

// SortFindings puts failures first and notes last.
func SortFindings(findings []Finding) {
	rank := func(f Finding) int { return slices.Index([]Severity{Failure, Warning, Note}, f.Code.Severity()) }
	slices.SortFunc(findings, func(a, b Finding) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.Code, b.Code)) })
}

// isLateness tells a failure to destroy on time from one of the records themselves.
func (c Code) isLateness() bool { return c == DaysOverdue || c == FilesOverdue || c == CopiesOverdue }
