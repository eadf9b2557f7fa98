package ledger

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

// traits say how the entries of a kind are treated.
type traits uint8

const (
	routine    traits = 1 << iota // follows from the rules, so it is not in the operator log
	job                           // is logged although routine, if the operator gave a name or a reason
	impersonal                    // concerns no employee in particular, and so needs no About
	reading                       // lets someone see trails
	frequent                      // a ledger can have millions, so an Outline only adds them up
)

// kinds has each kind's stored code, and the words in which the operator log tells of it.
var kinds = [...]struct {
	code   string
	traits traits
	action string
}{
	Created:            {"created", routine, ""},
	Write:              {"write", routine | frequent, ""},
	Import:             {"import", routine | job | impersonal | frequent, "imported files"},
	Destruction:        {"destruction", routine | frequent, ""},
	Purge:              {"purge", routine | job | impersonal | frequent, "ran a purge"},
	Erasure:            {"erasure", routine, ""},
	ErasureOrdered:     {"erasure-ordered", 0, ""},
	HoldPlaced:         {"hold-placed", 0, ""},
	HoldReleased:       {"hold-released", 0, ""},
	PolicyChanged:      {"policy-changed", impersonal, "changed the policy"},
	Read:               {"read", reading | frequent, ""},
	InboxSweep:         {"inbox-sweep", routine | frequent, ""},
	Run:                {"run", routine | job | impersonal | frequent, "ran the nightly job"},
	KeysChanged:        {"keys-changed", impersonal, "changed the signing keys"},
	FaultsFound:        {"faults-found", routine, ""},
	IncidentClosed:     {"incident-closed", impersonal, "closed an incident"},
	OverdueFound:       {"overdue-found", routine | frequent, ""},
	TempFilesForgotten: {"temp-files-forgotten", impersonal, "gave up the temporary files of a host that is gone"},
	InboxDiscard:       {"inbox-discard", 0, "discarded inbox files"},
	InboxForgotten:     {"inbox-forgotten", impersonal, "dropped an inbox that is gone"},
	ClockTrusted:       {"clock-trusted", impersonal, "went on with a clock that was in doubt"},
	TimesCorrected:     {"times-corrected", impersonal, "corrected times that a wrong clock had left"},
	Psql:               {"psql", reading, "opened psql, which can read and change everything"},
	LogPurged:          {"log-purged", routine, ""},
	LogExcused:         {"log-excused", routine, ""},
	RetractionOrdered:  {"retraction-ordered", 0, ""},
	RetractionEnded:    {"retraction-ended", 0, ""},
	Export:             {"export", 0, ""},
	RosterLoaded:       {"roster-loaded", 0, "loaded a roster"},
	RosterShown:        {"roster-shown", 0, "read the roster"},
	RosterPruned:       {"roster-pruned", routine, ""},
	Trimmed:            {"trimmed", routine, ""},
	BackupAdded:        {"backup-added", reading, "began a backup, which holds every day"},
	BackupRefreshed:    {"backup-refreshed", 0, "refreshed a backup"},
	BackupRekeyed:      {"backup-rekeyed", 0, "changed the keys that can read a backup"},
	BackupForgotten:    {"backup-forgotten", 0, "dropped a backup"},
	Restored:           {"restored", reading, "restored the database from a backup"},
	SourceForgotten:    {"source-forgotten", impersonal, "stopped watching a source"},
	AccessGranted:      {"access-granted", reading, "let a role read everyone's days"},
	AccessRevoked:      {"access-revoked", 0, "took the views of days away from a role"},
}

func (k Kind) is(t traits) bool { return kinds[k].traits&t != 0 }

func (k Kind) String() string { return kinds[k].code }

// Codes gives the code of each kind.
func Codes(kinds []Kind) (codes []string) {
	for _, kind := range kinds {
		codes = append(codes, kind.String())
	}
	return codes
}

// MarshalText writes the kind's code.
func (k Kind) MarshalText() ([]byte, error) { return []byte(k.String()), nil }

// UnmarshalText reads a kind's code.
func (k *Kind) UnmarshalText(code []byte) error {
	for kind := range Kind(len(kinds)) {
		if kind.String() == string(code) {
			*k = kind
			return nil
		}
	}
	return ErrUnknown
}
