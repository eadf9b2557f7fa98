// Package ledger defines the append-only record of what crumbs did, and its
// hash chain. No entry can hold text, so none can hold personal data.
package ledger

import (
	"time"

	"crumbs/model/oplog"
	"crumbs/model/outcome"
	"crumbs/model/retention"
)

// Event is what one entry says. Its Kind decides which parts are set.
type Event struct {
	Kind Kind `json:"-"`
	// About says whom the event concerns. It goes to the operator log, not the ledger.
	About oplog.Subject `json:"-"`
	// Logged is the hash of the entry's details in the operator log.
	Logged *Hash `json:"logged,omitempty"`
	// LogEntries are those whose details a LogPurged entry destroyed, or a LogExcused one gave up.
	LogEntries []int64 `json:"logEntries,omitempty"`

	// Rows is the change to the table that committed together with the entry.
	Rows Rows `json:"rows,omitzero"`
	// RulesDigest is the XOR of retention.Rules.Digest before and after a change to them.
	RulesDigest int64 `json:"rulesSeal,omitempty,string"`
	// Delay is set where expired days or files were destroyed.
	Delay *Delay `json:"delay,omitempty"`
	// Overdue is what was overdue in the Place when the entry was made.
	Overdue *Overdue        `json:"overdue,omitempty"`
	Place   retention.Place `json:"place,omitzero"`
	// MaybeOverdueSince is that of the place's retention.Standing.
	MaybeOverdueSince time.Time `json:"maybeOverdueSince,omitzero"`

	Database *DatabaseID       `json:"database,omitempty"` // Created
	Policy   *retention.Policy `json:"policy,omitempty"`   // Created, PolicyChanged
	Tally    *outcome.Tally    `json:"tally,omitempty"`    // Import
	Hold     *Hold             `json:"hold,omitempty"`     // HoldPlaced, HoldReleased
	Totals   *Totals           `json:"totals,omitempty"`   // Purge, Erasure, InboxSweep
	Erasure  int64             `json:"erasure,omitempty"`  // ErasureOrdered, Erasure: its number
	Inbox    uint32            `json:"inbox,omitempty"`    // InboxSweep: tells inboxes apart
	Read     *Access           `json:"read,omitempty"`     // Read
	Keys     KeyChange         `json:"keys,omitzero"`      // KeysChanged
	Doubt    Doubt             `json:"doubt,omitzero"`     // ClockTrusted

	Retraction *Retraction `json:"retraction,omitempty"` // RetractionOrdered, RetractionEnded
	Package    *Hash       `json:"package,omitempty"`    // Export: the SHA-256 of the file

	Groups []retention.GroupPolicy `json:"groups,omitempty"` // wherever Policy is set
	Roster *Roster                 `json:"roster,omitempty"` // RosterLoaded, RosterPruned

	Faults   []Fault   `json:"faults,omitempty"`   // FaultsFound
	Baseline *Baseline `json:"baseline,omitempty"` // IncidentClosed
	Restore  *Restore  `json:"restore,omitempty"`  // Restored
	// StandsIn is set if a HoldPlaced is one on everyone, in place of this hold that a rollback has lost.
	StandsIn retention.Scope `json:"standsIn,omitempty"`

	// Failed marks a job that ended without having done all its work.
	Failed bool `json:"failed,omitempty"`
}

// Rows counts stored days. Added up over the whole ledger, its Balance is the number of rows
// in the table, and its Seal is the XOR of their seals.
type Rows struct {
	Stored   int64 `json:"stored,omitempty"`
	Merged   int64 `json:"merged,omitempty"`
	PulledIn int64 `json:"pulledIn,omitempty"`
	Purged   int64 `json:"purged,omitempty"`
	Erased   int64 `json:"erased,omitempty"`
	// Retracted days were destroyed, and Reverted ones lost only their GPX points.
	Retracted int64 `json:"retracted,omitempty"`
	Reverted  int64 `json:"reverted,omitempty"`
	// The rules of collection took TrimmedPoints: some points from Trimmed days, and all from Emptied ones.
	Trimmed       int64 `json:"trimmed,omitempty"`
	Emptied       int64 `json:"emptied,omitempty"`
	TrimmedPoints int64 `json:"trimmedPoints,omitempty"`
	// Adjusted is what the closing of an incident added or took away.
	Adjusted int64 `json:"adjusted,omitempty"`
	// Seal is the XOR of the seals of the row versions that came and went.
	Seal int64 `json:"seal,omitempty,string"`
}

// Add adds other to r.
func (r *Rows) Add(other Rows) {
	r.Stored += other.Stored
	r.Merged += other.Merged
	r.PulledIn += other.PulledIn
	r.Purged += other.Purged
	r.Erased += other.Erased
	r.Retracted += other.Retracted
	r.Reverted += other.Reverted
	r.Trimmed += other.Trimmed
	r.Emptied += other.Emptied
	r.TrimmedPoints += other.TrimmedPoints
	r.Adjusted += other.Adjusted
	r.Seal ^= other.Seal
}

// Balance is the net number of rows added.
func (r Rows) Balance() int64 {
	return r.Stored - r.Purged - r.Erased - r.Retracted - r.Emptied + r.Adjusted
}

// Delay says how long Count expired days or files waited to be destroyed. The
// wait starts at expiry or, if later, at the release of the last hold or the
// policy change that cut the day short.
type Delay struct {
	Count          int64 `json:"count"`
	TypicalSeconds int64 `json:"typicalSeconds"` // the median
	WorstSeconds   int64 `json:"worstSeconds"`
	// Late is set if some waited for longer than the grace period then in force.
	Late *Overdue `json:"late,omitempty"`
}

// Overdue says that Count days or files were overdue when the entry was made,
// the first of them from Since on.
type Overdue struct {
	Count int64     `json:"count"`
	Since time.Time `json:"since"`
}

// Hold identifies a hold by its number, never by employee or case.
type Hold struct {
	Number   int64 `json:"number"`
	Everyone bool  `json:"everyone,omitempty"`
}

// Totals sum up a job. The days that it destroyed are already in the Rows of
// its Destruction entries.
type Totals struct {
	Destroyed int64 `json:"destroyed"`      // days; for an InboxSweep, files
	Held      int64 `json:"held,omitempty"` // kept by a hold
	Left      int64 `json:"left,omitempty"` // should have gone, but could not
}

// Access records that stored days were shown.
type Access struct {
	Days        int64 `json:"days"`
	All         bool  `json:"all,omitempty"`
	IncludeHeld bool  `json:"includeHeld,omitempty"`
}

// Roster counts the entries that the stored roster has from then on.
type Roster struct {
	Entries   int `json:"entries"`
	WithDates int `json:"withDates"` // of employment
}

// Restore says what a database was loaded from. Days that the ledger counts and the backup
// lacked are in the entry's Rows: as purged or erased if they were due, and otherwise as
// adjusted.
type Restore struct {
	// TakeOver is false for a drill, which may use no inbox and no backup.
	TakeOver bool `json:"takeOver,omitempty"`
	// DaysAt is when the backup last had every day.
	DaysAt       time.Time `json:"daysAt"`
	DamagedDates int       `json:"damagedDates,omitempty"`
}
