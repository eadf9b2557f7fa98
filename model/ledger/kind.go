package ledger

import (
	"errors"
	"slices"
)

// Kind is the sort of thing that an entry records.
type Kind uint8

// The kinds of entry.
const (
	Created            Kind = iota // the first entry
	Write                          // one committed batch of an import
	Import                         // the end of an import or backfill
	Destruction                    // days destroyed in one transaction, by a purge, an erasure or a retraction
	Purge                          // the end of a purge, even one that found nothing
	Erasure                        // the end of an erase command
	ErasureOrdered                 // the start of an erasure; its receipt names this entry
	HoldPlaced                     // one hold
	HoldReleased                   // one hold
	PolicyChanged                  // with the new policy
	Read                           // crumbs get
	InboxSweep                     // the end of a sweep of an inbox
	Run                            // the end of a nightly run
	KeysChanged                    // a signing key was allowed or retired
	FaultsFound                    // by a check
	IncidentClosed                 // with a new baseline
	OverdueFound                   // a report or a change of the rules found a place overdue
	TempFilesForgotten             // the operator said that their host is gone
	InboxDiscard                   // files that an operator destroyed; Held counts those under a hold
	InboxForgotten                 // an inbox that an operator dropped; Left counts the files of its last sweep
	ClockTrusted                   // a command went on although the clock was in doubt
	TimesCorrected                 // earlier entries that are dated after this one had a wrong clock
	Psql                           // crumbs psql was opened
	LogPurged                      // expired details of the operator log were destroyed
	LogExcused                     // an incident was closed over details that were edited or lost
	RetractionOrdered              // the start of a retract command
	RetractionEnded                // its end
	Export                         // a package was written; a Read comes before it
	RosterLoaded                   // with what it did to stored days
	RosterShown                    // crumbs roster show
	RosterPruned                   // a purge destroyed the entries of leavers
	Trimmed                        // points that the rules of collection forbid were removed after a hold's release
	BackupAdded                    // a place took its first backup
	BackupRefreshed                // by an operator who gave a name or a reason
	BackupRekeyed                  // a backup was to be encrypted to other keys
	BackupForgotten                // Left counts the days that could not be destroyed with it
	Restored                       // the database was loaded from a backup
	SourceForgotten                // a source that an operator dropped; Left counts the days that it held
	AccessGranted                  // a role may read the analysts' views
	AccessRevoked                  // it no longer may
)

var kindCodes = []string{
	RosterLoaded:       "roster-loaded",
	RosterShown:        "roster-shown",
	RosterPruned:       "roster-pruned",
	Trimmed:            "trimmed",
	Created:            "created",
	Write:              "write",
	Import:             "import",
	Destruction:        "destruction",
	Purge:              "purge",
	Erasure:            "erasure",
	ErasureOrdered:     "erasure-ordered",
	HoldPlaced:         "hold-placed",
	HoldReleased:       "hold-released",
	PolicyChanged:      "policy-changed",
	Read:               "read",
	Export:             "export",
	RetractionOrdered:  "retraction-ordered",
	RetractionEnded:    "retraction-ended",
	InboxSweep:         "inbox-sweep",
	SourceForgotten:    "source-forgotten",
	InboxDiscard:       "inbox-discard",
	InboxForgotten:     "inbox-forgotten",
	Run:                "run",
	KeysChanged:        "keys-changed",
	FaultsFound:        "faults-found",
	IncidentClosed:     "incident-closed",
	OverdueFound:       "overdue-found",
	TempFilesForgotten: "temp-files-forgotten",
	ClockTrusted:       "clock-trusted",
	TimesCorrected:     "times-corrected",
	Psql:               "psql",
	AccessGranted:      "access-granted",
	AccessRevoked:      "access-revoked",
	LogPurged:          "log-purged",
	LogExcused:         "log-excused",
	BackupAdded:        "backup-added",
	BackupRefreshed:    "backup-refreshed",
	BackupRekeyed:      "backup-rekeyed",
	BackupForgotten:    "backup-forgotten",
	Restored:           "restored",
}

func (k Kind) String() string { return kindCodes[k] }

// MarshalText writes the kind's code.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's code.
func (k *Kind) UnmarshalText(code []byte) error {
	i := slices.Index(kindCodes, string(code))
	if i < 0 {
		return errors.New("unknown kind of ledger entry")
	}
	*k = Kind(i)
	return nil
}
