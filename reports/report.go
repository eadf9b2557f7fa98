// Package reports holds the figures of a retention audit and writes them as text, HTML, JSON
// or CSV. Apart from the organization's name, a Report has no field for text, so it cannot
// hold personal data. All its words come from this package.
package reports

import (
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/outcome"
	"crumbs/model/retention"
)

// Report is the audit of one database over one period. Its times are UTC.
type Report struct {
	Verdict      Verdict             `json:"verdict"`
	Organization Organization        `json:"organization,omitempty"`
	MadeAt       time.Time           `json:"madeAt"`
	Database     ledger.DatabaseID   `json:"database"`
	CreatedAt    time.Time           `json:"databaseCreatedAt"`
	LedgerHead   ledger.Head         `json:"ledgerHead"`
	Version      Version             `json:"crumbsVersion"`
	SignedBy     *ledger.Fingerprint `json:"keyFingerprint,omitempty"` // nil if the report is not signed
	Findings     []Finding           `json:"findings"`                 // the gravest first, one at most of each code
	Period       Period              `json:"period"`
	Now          Now                 `json:"now"`
}

// Version is that of the crumbs that made a report. The build sets it, never a user.
type Version string

// Compliant is false for a period with no evidence too.
func (r *Report) Compliant() bool { return r.Verdict == Compliant }

// Verdict answers for the whole period.
type Verdict uint8

// The verdicts.
const (
	NoEvidence Verdict = iota
	Compliant
	NotCompliant
)

func (v Verdict) String() string { return [...]string{"no-evidence", "compliant", "not-compliant"}[v] }

// MarshalText writes the verdict's code.
func (v Verdict) MarshalText() ([]byte, error) { return []byte(v.String()), nil }

// Span is a stretch of time, with both its ends.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// Seconds is the span's length.
func (s Span) Seconds() int64 { return s.To.Unix() - s.From.Unix() }

// Period is what the ledger says of the dates From to To.
type Period struct {
	From day.Date `json:"from"`
	To   day.Date `json:"to"`
	// Covered is the part between the database's creation and now, if there is one.
	Covered *Span `json:"covered"`

	Policies []PolicyVersion `json:"policies"` // the one at the start, then each change
	Balance  Balance         `json:"balance"`
	// EmploymentDates says that the roster had dates of employment at some time in the period.
	EmploymentDates bool `json:"employmentDates,omitempty"`

	Delay         Delay  `json:"delay"`
	OverdueDays   []Span `json:"overdueDays"`
	FileDelay     Delay  `json:"fileDelay"`
	OverdueFiles  []Span `json:"overdueFiles"`
	OverdueCopies []Span `json:"overdueCopies"` // in the other places that crumbs manages

	Imports                Jobs  `json:"imports"`
	Purges                 Jobs  `json:"purges"`
	Sweeps                 Jobs  `json:"inboxSweeps"`
	Runs                   Jobs  `json:"nightlyRuns"`
	LongestPurgeGapSeconds int64 `json:"longestPurgeGapSeconds"`
	FilesDestroyed         int64 `json:"filesDestroyed"`

	Holds    []Hold        `json:"holds"` // in force at any time in the period
	Erasures []Erasure     `json:"erasures"`
	Reads    Reads         `json:"reads"`
	Inputs   outcome.Tally `json:"inputs"`
	Calendar []Date        `json:"calendar"` // every covered date
}

// PolicyVersion is a policy and when it came into force.
type PolicyVersion struct {
	Since time.Time `json:"since"`
	retention.Policy
	Groups []retention.GroupPolicy `json:"groups,omitempty"` // what each has in place of the default
}

// Balance counts stored days: Opening + Stored - Purged - Erased - Retracted - Emptied +
// Adjusted = Closing.
type Balance struct {
	Opening int64 `json:"opening"`
	Stored  int64 `json:"stored"`
	Purged  int64 `json:"purged"`
	Erased  int64 `json:"erased"`
	// Retracted days were destroyed as wrongly imported. Reverted ones lost their GPX points, and stayed.
	Retracted int64 `json:"retracted,omitempty"`
	Reverted  int64 `json:"reverted,omitempty"`
	// Stricter rules of collection took TrimmedPoints: some from Trimmed days, and all from Emptied ones, which went.
	Trimmed       int64 `json:"trimmed,omitempty"`
	Emptied       int64 `json:"emptied,omitempty"`
	TrimmedPoints int64 `json:"trimmedPoints,omitempty"`
	// Adjusted is what restores and the closing of incidents added or took away.
	Adjusted int64 `json:"adjusted,omitempty"`
	Closing  int64 `json:"closing"`
	// PulledIn counts days whose expiry a shorter policy brought forward.
	PulledIn int64 `json:"pulledIn"`
}

// Delay says how long Count expired days or files waited to be destroyed.
type Delay struct {
	Count int64 `json:"count"`
	Late  int64 `json:"late"` // of Count, those that waited past the grace period
	Wait
}

// Wait is the time from expiry to destruction.
type Wait struct {
	// TypicalSeconds is the median of each destruction's median, weighted by its size.
	TypicalSeconds int64 `json:"typicalSeconds"`
	WorstSeconds   int64 `json:"worstSeconds"`
}

// Jobs counts the jobs of one kind that ended.
type Jobs struct {
	Count  int64 `json:"count"`
	Failed int64 `json:"failed"` // of Count
}

// Hold is known by its number, never by employee or case.
type Hold struct {
	Number     int64     `json:"number"`
	Everyone   bool      `json:"everyone"`
	PlacedAt   time.Time `json:"placedAt"`
	ReleasedAt time.Time `json:"releasedAt,omitzero"`
}

// Erasure has no count of days, which would be a figure about one person.
type Erasure struct {
	At    time.Time `json:"at"`
	Entry int64     `json:"entry"` // the ledger entry that its receipt names
	// State is as of the report, not of the erasure. Held and Unfinished repeat it.
	State      retention.ErasureState `json:"state"`
	Held       bool                   `json:"held"`
	Unfinished bool                   `json:"unfinished"`
}

// Reads counts the times that crumbs showed stored days to an operator.
type Reads struct {
	Count       int64 `json:"count"`
	All         int64 `json:"all"`         // of Count, those of all of someone's days
	IncludeHeld int64 `json:"includeHeld"` // of Count, those that took in held days
	// Psql counts the sessions of `crumbs psql`, each of which could read everything.
	Psql int64 `json:"psqlSessions"`
}

// Date is what happened on one calendar date. It does not count the days that were stored or
// destroyed, since that would show how many people were tracked on a date.
type Date struct {
	Date         day.Date `json:"date"`
	Imports      int64    `json:"imports"`
	Purges       int64    `json:"purges"`
	FailedJobs   int64    `json:"failedJobs"`
	Overdue      bool     `json:"overdue"`      // days or files were, at some time
	GraceSeconds int64    `json:"graceSeconds"` // in force at the date's end
	Wait         *Wait    `json:"wait,omitempty"`
	Late         bool     `json:"late"` // days were destroyed past the grace period
}

// Now is what the database held when the report was made, whatever the period.
type Now struct {
	Policy retention.Policy `json:"policy"`
	Days   Standing         `json:"days"`
	Points int64            `json:"points"`
	Capped int64            `json:"cappedDays"`
	Ages   []AgeBucket      `json:"ages"` // youngest first; none if the fleet is too small

	Holds             int64 `json:"holds"`
	OldestHoldSeconds int64 `json:"oldestHoldSeconds"`

	Files         Standing             `json:"files"`
	FailedFiles   int64                `json:"failedFiles"`
	InboxesUnseen int                  `json:"inboxesUnseen"`
	Server        retention.ServerInfo `json:"server"`
	Backups       []Backup             `json:"backups,omitempty"`
	Phones        Phones               `json:"phones"`

	Collection
}

// Collection is how the roster and the groups stand.
type Collection struct {
	Groups []Group `json:"groups,omitempty"`
	// DaysAwaitingTrim have points that the rules of collection forbid, and that a hold has kept.
	DaysAwaitingTrim int `json:"daysAwaitingTrim,omitempty"`
}

// Group is known by its number, since its name is free text.
type Group struct {
	Number int              `json:"number"`
	Policy retention.Policy `json:"policy"`
	// Figures is nil if fewer than retention.MinPeople of its members have stored days.
	Figures *GroupFigures `json:"figures"`
}

// GroupFigures count what is stored of a group's members.
type GroupFigures struct {
	People int64 `json:"people"`
	Days   int64 `json:"days"`
	Points int64 `json:"points"`
}

// Phones sums up what the phones' latest exports show of their own purging.
type Phones struct {
	Checked      int64 `json:"checked"`
	Keeping      int64 `json:"keepExpired"` // of Checked, those with days of the first two sorts
	NoExpiry     int64 `json:"daysWithNoExpiry"`
	KeptExpired  int64 `json:"daysExpiredBeforeLastWrite"`
	ExpiredSince int64 `json:"daysExpiredSince"`
}

// Standing counts days or files by where they stand against their expiry.
type Standing struct {
	Total    int64 `json:"total"`
	Live     int64 `json:"live"`
	Held     int64 `json:"held"`
	Awaiting int64 `json:"awaiting"`
	Overdue  int64 `json:"overdue"`
}

// AgeBucket counts the stored days that are at least From and under Under days
// old. They belong to at least retention.MinPeople people.
type AgeBucket struct {
	From  int   `json:"fromAge"`
	Under int   `json:"underAge,omitempty"` // 0 if the bucket has no end
	Days  int64 `json:"days"`
}

// Backup is a backup that crumbs manages.
type Backup struct {
	State     retention.BackupState `json:"state"`
	InBucket  bool                  `json:"inBucket,omitempty"`
	Encrypted bool                  `json:"encrypted"`
	// RefreshedAt is when it last had every day. It and AgeSeconds are zero if it never had.
	RefreshedAt time.Time `json:"refreshedAt,omitzero"`
	AgeSeconds  int64     `json:"ageSeconds"`
	Days        int64     `json:"days"`
	Overdue     int64     `json:"daysOverdue"`
}
