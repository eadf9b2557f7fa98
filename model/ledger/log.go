package ledger

import (
	"cmp"
	"fmt"

	"crumbs/model/oplog"
)

// IsLogged reports whether an entry of this kind records its operator.
func (k Kind) IsLogged(operator oplog.Operator) bool {
	return !k.is(routine) || k.is(job) && operator.IsStated()
}

// IsReading reports whether an entry of this kind let someone see trails.
func (k Kind) IsReading() bool { return k.is(reading) }

// IsImpersonal reports whether entries of this kind concern no employee in particular.
func (k Kind) IsImpersonal() bool { return k.is(impersonal) }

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
		return kinds[e.Kind].action + ": " + e.Command
	case e.Kind == ErasureOrdered && e.Erasure == 0: // the first release did not number them
		return "ordered an erasure"
	case e.Kind == ErasureOrdered:
		return fmt.Sprintf("ordered erasure %d", e.Erasure)
	}
	return cmp.Or(kinds[e.Kind].action, "ran crumbs "+cmp.Or(e.Command, e.Kind.String()))
}
