package ledger

import (
	"cmp"
	"fmt"
	"slices"

	"crumbs/model/oplog"
)

// routineKinds follow from the rules, and no person decides them. Entries of any
// other kind are in the operator log.
var routineKinds = []Kind{
	RosterPruned, Trimmed,
	Created, Write, Import, Destruction, Purge, Erasure, InboxSweep, Run, FaultsFound, OverdueFound, LogPurged, LogExcused,
}

// jobKinds are the routine kinds that are logged if the operator gave a name or a reason.
var jobKinds = []Kind{Import, Purge, Run}

// impersonalKinds concern no employee in particular, and so need no About.
var impersonalKinds = []Kind{
	Import, Purge, Run, PolicyChanged, KeysChanged, IncidentClosed, TempFilesForgotten, InboxForgotten, SourceForgotten, ClockTrusted, TimesCorrected,
}

// readingKinds let someone see trails.
var readingKinds = []Kind{AccessGranted, Read, Psql, BackupAdded, Restored}

// actions say what an operator did.
var actions = map[Kind]string{
	Import:             "imported files",
	Purge:              "ran a purge",
	Run:                "ran the nightly job",
	Psql:               "opened psql, which can read and change everything",
	AccessGranted:      "let a role read everyone's days",
	AccessRevoked:      "took the views of days away from a role",
	PolicyChanged:      "changed the policy",
	RosterLoaded:       "loaded a roster",
	RosterShown:        "read the roster",
	KeysChanged:        "changed the signing keys",
	IncidentClosed:     "closed an incident",
	TempFilesForgotten: "gave up the temporary files of a host that is gone",
	SourceForgotten:    "stopped watching a source",
	InboxDiscard:       "discarded inbox files",
	InboxForgotten:     "dropped an inbox that is gone",
	ClockTrusted:       "went on with a clock that was in doubt",
	TimesCorrected:     "corrected times that a wrong clock had left",
	BackupAdded:        "began a backup, which holds every day",
	BackupRefreshed:    "refreshed a backup",
	BackupRekeyed:      "changed the keys that can read a backup",
	BackupForgotten:    "dropped a backup",
	Restored:           "restored the database from a backup",
}

// IsLogged reports whether an entry of this kind records its operator.
func (k Kind) IsLogged(operator oplog.Operator) bool {
	return !slices.Contains(routineKinds, k) || slices.Contains(jobKinds, k) && operator.IsStated()
}

// IsReading reports whether an entry of this kind let someone see trails.
func (k Kind) IsReading() bool { return slices.Contains(readingKinds, k) }

// IsImpersonal reports whether entries of this kind concern no employee in particular.
func (k Kind) IsImpersonal() bool { return slices.Contains(impersonalKinds, k) }

// HoldPlaced gives the number of the hold that the event placed, or 0.
func (e *Event) HoldPlaced() int64 {
	if e.Kind != HoldPlaced || e.Hold == nil {
		return 0
	}
	return e.Hold.Number
}

// CheckAbout refuses an event for the log that does not say whom it concerns.
func (e *Event) CheckAbout() error {
	if !e.About.IsStated() && !e.Kind.IsImpersonal() {
		return fmt.Errorf("a ledger event of kind %s must say in About whom it concerns", e.Kind)
	}
	return nil
}

// LogState says what is left of an entry's details.
type LogState string

// The states.
const (
	LogIntact     LogState = "intact"
	LogEdited     LogState = "edited"     // they are not those that the ledger vouches for
	LogMissing    LogState = "missing"    // they are gone, and no purge destroyed them
	LogUnrecorded LogState = "unrecorded" // the entry is older than the log
)

// LogEntry is a ledger entry with its details, as far as they are there.
type LogEntry struct {
	Entry
	oplog.Details
	State LogState
	// Excused says that an incident was closed over the edit or the loss.
	Excused bool
}

// IsReading reports whether someone could see trails.
func (e *LogEntry) IsReading() bool { return e.Kind.IsReading() }

// IsFault reports whether the details were changed by hand, with no incident closed over that.
func (e *LogEntry) IsFault() bool {
	return !e.Excused && (e.State == LogEdited || e.State == LogMissing)
}

// Action says what the operator did, in words that follow their name.
func (e *LogEntry) Action() string {
	switch {
	case e.Kind == Read && e.Read != nil && e.Read.Days == 1:
		return "read 1 day"
	case e.Kind == Read && e.Read != nil:
		return fmt.Sprintf("read %d days", e.Read.Days)
	case e.Kind == HoldPlaced && e.Hold != nil:
		return fmt.Sprintf("placed hold %d", e.Hold.Number)
	case e.Kind == HoldReleased && e.Hold != nil:
		return fmt.Sprintf("released hold %d", e.Hold.Number)
	case e.Kind == Export && e.Package != nil:
		return fmt.Sprintf("wrote the package with SHA-256 %s", e.Package)
	case e.Kind == RetractionOrdered && e.Retraction != nil:
		return "began to retract " + e.Retraction.String()
	case e.Kind == RetractionEnded && e.Failed:
		return "left a retraction unfinished"
	case e.Kind == RetractionEnded:
		return "finished a retraction"
	case (e.Kind == AccessGranted || e.Kind == AccessRevoked) && e.Command != "":
		return actions[e.Kind] + ": " + e.Command
	case e.Kind == ErasureOrdered:
		return fmt.Sprintf("ordered erasure %d", e.Erasure)
	}
	return cmp.Or(actions[e.Kind], "ran crumbs "+cmp.Or(e.Command, e.Kind.String()))
}
