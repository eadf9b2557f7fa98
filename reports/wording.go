package reports

import (
	"strings"

	"crumbs/model/ledger"
)

// wording is the text of one kind of finding. A detail may name the finding's figures in
// braces, and its count picks between two forms of a word: "{count} day|days".
type wording struct {
	code                  string
	severity              Severity
	title, detail, action string
}

const (
	investigate = "See `crumbs incident list`, find out who had write access to the database, and check the ledger " +
		"against an earlier report with `crumbs verify --against FILE`."
	keepSchedule = "Schedule `crumbs run` or `crumbs purge` more often than the grace period, and have a monitor watch `crumbs status`."
	recordLapse  = "Record the lapse and its cause: it stays in every report on these dates. "
)

func (c Code) wording() wording {
	if fault := ledger.FaultCode(c); fault < ledger.FaultCodes {
		w := faultWordings[fault]
		return wording{fault.String(), Failure, w.title, w.detail, w.action}
	}
	return wordings[c]
}

// Every fault is a failure.
var faultWordings = [ledger.FaultCodes]struct{ title, detail, action string }{
	ledger.EntriesRemoved: {
		"Ledger entries were removed",
		"Entries are missing in {count} place|places, first at entry {entry}. The figures below cannot be relied on.", investigate,
	},
	ledger.EntriesEdited: {
		"The ledger was edited",
		"The hash chain breaks at {count} entry|entries, first at entry {entry}. The figures below cannot be relied on.", investigate,
	},
	ledger.ForeignLedger: {
		"The ledger is not this database's",
		"Its first entry names a database with another identity.", investigate,
	},
	ledger.BalanceDiffers: {
		"The ledger and the table disagree",
		"A check found {count} day|days in the table, where the ledger accounted for {expected}. Days were added or removed outside crumbs.", investigate,
	},
	ledger.SealDiffers: {
		"Stored days were changed",
		"The table held as many days as the ledger said, but their seals showed that they were not the ones that crumbs stored.", investigate,
	},
	ledger.PolicyDiffers: {
		"The policy was changed off the record",
		"The policy in force was not the last one in the ledger.", investigate,
	},
	ledger.RulesDiffer: {
		"Holds or erasures were changed off the record",
		"The holds and erasures that the database obeyed were not those in the ledger.", investigate,
	},
	ledger.KeyChanged: {
		"The database's secret key was changed",
		"Stored days could not be checked against their seals, and holds and erasures no longer matched their people.", investigate,
	},
	ledger.RowsEdited: {
		"Stored days were edited",
		"{count} day|days was|were edited or added outside crumbs.", investigate,
	},
	ledger.PartitionsChanged: {
		"Days lay outside crumbs' own partitions",
		"{count} table|tables was|were detached from the table of days, or attached to it, outside crumbs.", investigate,
	},
	ledger.ObjectsChanged: {
		"The database's safeguards were changed",
		"Row security, a policy, a constraint, a trigger, a function or a statistics setting differed from what crumbs installs, in {count} place|places.", investigate,
	},
	ledger.SecretsGranted: {
		"Another role had access to secrets",
		"{count} grant|grants let another role read the secret key, or points that the documents leave out.", investigate,
	},
	ledger.CopiesMade: {
		"The server kept or showed expired days",
		"A check found {count} materialized view|views, view|views of hidden days, or index|indexes with statistics.", investigate,
	},
	ledger.ForeignPublication: {
		"The server published days in a way that purges do not follow",
		"A check found {count} publication|publications through which a subscriber can keep destroyed days, or get what only crumbs may read.", investigate,
	},
	ledger.WrongTimes: {
		"The database's clock was wrong",
		"A check found {count} ledger entry|entries dated in the future, starting with entry {entry}. Days may have been destroyed early or late.",
		"Set the clock right, then run `crumbs incident close --ref REF`.",
	},
	ledger.RolledBack: {
		"The database was rolled back",
		"Its ledger lacks entry {entry}, which an inbox, the report folder or a backup had seen. Later holds, erasures and retractions may have been lost.",
		"Restore the backup with `crumbs restore`, or repeat those holds and erasures, run `crumbs incident close --ref REF`, and repeat the retractions.",
	},
	ledger.LogEditedByHand: {
		"The record of operators was changed",
		"For {count} ledger entry|entries, the record of who acted, why and on whom was edited, added or removed outside crumbs.", investigate,
	},
	ledger.RosterDiffers: {
		"The roster was changed off the record",
		"The roster that imports obeyed was not the one that was loaded.", investigate,
	},
	ledger.PointsForbidden: {
		"Points were stored against the rules of collection",
		"{count} stored day|days had points from outside working hours or the dates of employment, or from near home.", investigate,
	},
}

var wordings = [codeCount]wording{
	IncidentOpen: {
		"incident-open", Warning, "An incident is open",
		"{count} fault|faults is|are open, and every period fails until the incident is closed.",
		"Find the cause, then run `crumbs incident close --ref REF`.",
	},
	IncidentClosed: {
		"incident-closed", Note, "An incident was closed",
		"{count} incident|incidents bears|bear on this period. The first fault was found at {from}, and the last incident was closed at {to}, in entry {entry}. " +
			"Periods that begin after that can pass.", "Keep the record of each with this report; `crumbs incident list` gives its reference.",
	},
	StandbysWithoutSlot: {
		"standbys-without-slot", Warning, "The server has standbys without a slot",
		"{count} standby|standbys or backup|backups without a replication slot receives|receive the write-ahead log, and may keep copies.",
		"Get evidence of what each keeps.",
	},
	ValuesLogged: {
		"values-logged", Warning, "The server has auto_explain or pgaudit turned on",
		"They can write location data to the server's log, where crumbs cannot destroy it.",
		"Have them turned off for the role that crumbs uses, and the old logs deleted.",
	},
	ObjectsUnchecked: {
		"objects-unchecked", Warning, "The database's safeguards were not checked",
		"crumbs could not work out which policies, constraints and triggers this server should have.",
		"Run `crumbs verify` once on the primary server, as a role that may create temporary tables.",
	},
	DaysOverdue: {
		"days-overdue", Failure, "Expired days were kept too long",
		"Days were overdue for {seconds} of the period, in {count} stretch|stretches between {from} and {to}.", recordLapse + keepSchedule,
	},
	FilesOverdue: {
		"files-overdue", Failure, "Expired inbox files were kept too long",
		"Raw files were overdue for {seconds} of the period, in {count} stretch|stretches between {from} and {to}.",
		recordLapse + "Schedule `crumbs run` for each inbox more often than the grace period.",
	},
	CopiesOverdue: {
		"copies-overdue", Failure, "Other copies were kept too long",
		"Copies outside the table and the inboxes, such as backups, the backfill queue or temporary files, were overdue for {seconds} of the period, " +
			"in {count} stretch|stretches between {from} and {to}.", recordLapse + "`crumbs status` shows where any are left.",
	},
	BackupTrouble: {
		"backup-trouble", Warning, "A backup is not in order",
		"{count} backup|backups is|are out of reach, damaged or not being kept up. One that cannot be reached is judged by its last refresh.",
		"`crumbs backup list` says why. Run `crumbs backup` where it can be reached.",
	},
	BackupLeft: {
		"backup-left", Warning, "A backup was dropped without being destroyed",
		"crumbs could not destroy the {count} day|days in backups that an operator dropped, and no longer manages them.",
		"Get evidence that they were destroyed, or that another database manages them.",
	},
	Drill: {
		"drill", Warning, "This report is of a drill",
		"The database is a trial copy, restored from a backup of {from} at {to}. It has the identity of the database in use, " +
			"but says nothing of that one's days, inboxes and backups.",
		"Make the report on the database in use, and destroy this copy.",
	},
	Restored: {
		"restored", Note, "The database was restored from a backup",
		"The last restore was at {to}, in entry {entry}, from a backup of {from}. It lacked {count} day|days that the ledger counted. " +
			"Nothing is known of what happened after the backup's last entry.",
		"Get evidence that the earlier database was destroyed.",
	},
	BeforeCreation: {
		"before-creation", Warning, "The period ends before the database was created",
		"This database knows nothing of those dates.", "Check the dates, and that this is the database that was in use then.",
	},
	InTheFuture: {
		"in-the-future", Warning, "The period has not begun",
		"Nothing can be said of dates that lie ahead.", "Check the dates, or report again once they have passed.",
	},
	NoActivity: {
		"no-activity", Warning, "Nothing happened in the period",
		"No day was stored, and the ledger shows no job.", "Check the dates, and that the imports go to this database.",
	},
	DaysOverdueNow: {
		"days-overdue-now", Warning, "Days are overdue now",
		"Still stored past the grace period: {count} day|days, the first since {from}.", "Run `crumbs purge` now.",
	},
	FilesOverdueNow: {
		"files-overdue-now", Warning, "Inbox files are overdue now",
		"Still kept past the grace period: {count} raw file|files, the first since {from}.", "Run `crumbs run` on each inbox now.",
	},
	PurgeGap: {
		"purge-gap", Warning, "Purges were too far apart",
		"{count} gap|gaps between complete purges exceeded the grace period. The longest was {seconds}, from {from}. " +
			"A gap is no breach by itself, but it is how days become overdue.", keepSchedule,
	},
	PurgeFailed: {
		"purge-failed", Warning, "Not every purge finished",
		"{count} purge|purges ended with work left to do.", "Keep backups and long queries, whose locks block a purge, away from its hour.",
	},
	ErasureUnfinished: {
		"erasure-unfinished", Warning, "Not every erasure is finished",
		"For {count} erased employee|employees, something is left that no hold keeps, or that could not be read or reached.",
		"Run `crumbs purge`. `crumbs verify --receipt` says what is left of an erasure, and what finishes it.",
	},
	RetractionUnfinished: {
		"retraction-unfinished", Warning, "Not every retraction is finished",
		"{count} retraction|retractions was|were stopped early, so wrongly filed points may be left.",
		"Run the same `crumbs retract` again. `crumbs log` shows who began it, and for which dates.",
	},
	JobsFailed: {
		"jobs-failed", Warning, "Some jobs stopped early",
		"An import, inbox sweep or nightly run ended with work left to do {times}.", "Look up the cause in the operator's logs.",
	},
	NothingStored: {
		"nothing-stored", Warning, "The database was empty",
		"Jobs ran, but no day was stored at any time in the period.", "Check that the imports go to this database.",
	},
	ClockTrusted: {
		"clock-trusted", Warning, "A doubtful clock was trusted",
		"The check of the database's clock was overridden with --trust-clock {times}. Days are destroyed by that clock.",
		"Confirm that the clock was right, and remove the setting if it is a standing one.",
	},
	HeldFilesDiscarded: {
		"held-files-discarded", Warning, "Files under a hold were discarded",
		"An operator destroyed {count} raw file|files that a hold covered.",
		"Tell whoever placed the hold. `crumbs log` shows who discarded them, and why.",
	},
	InboxForgotten: {
		"inbox-forgotten", Warning, "An inbox was declared gone",
		"An operator declared {count} inbox|inboxes destroyed, which crumbs could not check. The verdict and the erasures rest on that.",
		"Keep evidence of the destruction with this report. `crumbs log` shows who declared it.",
	},
	TempFilesForgotten: {
		"temp-files-forgotten", Warning, "Temporary files were declared gone",
		"An operator declared {count} folder|folders of unpacked input destroyed, which crumbs could not check. The verdict and the erasures rest on that.",
		"Keep evidence that their host's disk was destroyed or wiped with this report.",
	},
	FilesDiscarded: {
		"files-discarded", Note, "Raw files were discarded",
		"An operator destroyed {count} raw file|files in an inbox with `crumbs inbox discard`.", "`crumbs log` shows who did, and why.",
	},
	PolicyLoosened: {
		"policy-loosened", Warning, "The policy was loosened",
		"Retention or the grace period was lengthened {times}. The verdict uses the policy in force at each moment.",
		"Keep the approval for each change with this report.",
	},
	EveryoneHeld: {
		"everyone-held", Warning, "A hold covered everyone",
		"In the period, {count} hold|holds stopped the destruction of every employee's days in a range of dates.",
		"Keep the grounds for each with this report; `crumbs hold list` gives the case.",
	},
	MaybeOverdue: {
		"maybe-overdue", Warning, "An inbox or a backup may have been overdue",
		"A hold was placed or a rule was changed after it was last seen. Whether its data was overdue depends on whose that is, which was not known.",
		"Run `crumbs purge` every day on a host that can reach it. Later periods can then pass.",
	},
	InboxUnseen: {
		"inbox-unseen", Warning, "Not every inbox was checked",
		"The host that made this report cannot see {count} inbox|inboxes. Each is judged by its last recorded sweep, so files that arrived there since do not show here.",
		"Make a report on each host that has an inbox.",
	},
	SourceKeepsExpired: {
		"source-keeps-expired", Warning, "A source still holds expired or erased days",
		"The folders, buckets and gateways that crumbs reads held {count} such day|days when they were last read, {erased} of them erased. crumbs changes nothing there.",
		"`crumbs source list` says where. Give a bucket a lifecycle rule, call `expiry(doc.expiresAt)` in a gateway's sync function, " +
			"and have a folder's old files removed. Remove erased days there now.",
	},
	SourceUnread: {
		"source-unread", Warning, "Part of a source was not read",
		"Sources have {count} rejected file|files or document|documents, or old version|versions of objects, which may hold expired or erased days. " +
			"A bucket whose versions crumbs may not list counts as one.",
		"Correct or remove what `crumbs run` names. In a versioned bucket, have the lifecycle rule expire noncurrent versions.",
	},
	SourceUnseen: {
		"source-unseen", Warning, "Not every source was checked",
		"The last reading of {count} source|sources failed or is older than the grace period, so days that arrived since do not show here.",
		"See `crumbs source list`. Put the run right, or drop a source that is gone with `crumbs source forget`.",
	},
	WALArchived: {
		"wal-archived", Warning, "The server archives its write-ahead log",
		"The archive keeps copies of days after crumbs has destroyed them.", "Get evidence of how soon the archive is deleted.",
	},
	ReplicationSlots: {
		"replication-slots", Warning, "The server feeds other systems",
		"It has {count} replication slot|slots. A slot holds back the write-ahead log, and its reader may keep copies.",
		"Get evidence of what each reader keeps, and drop slots that are not in use.",
	},
	StatementsLogged: {
		"statements-logged", Warning, "The server logs statements",
		"Location data may reach the server's log, where crumbs cannot destroy it.",
		"Have statement logging turned off for the role that crumbs uses, and the old logs deleted.",
	},
	PhonesKeepExpired: {
		"phones-keep-expired", Warning, "Phones keep days past their expiry",
		"The latest export of {count} phone|phones shows that it|they will not destroy every day on time. " +
			"Days with no expiry set, which stay for ever: {noExpiry}. Days that had expired before the phone's last write: {keptExpired}.",
		"`crumbs list --keeps-expired` names whose phones they are. Have the app's maker find the cause, and have those days removed from the phones.",
	},
	NoPurgeYet: {
		"no-purge-yet", Note, "No purge had run yet",
		"Days were stored, and by the end of the period no purge had been completed.", keepSchedule,
	},
	HoldsInForce: {
		"holds-in-force", Note, "Holds are in force",
		"{count} hold|holds is|are in force now; the longest has lasted {seconds}. Days under a hold are kept past their expiry, which is no breach.",
		"Review them with `crumbs hold list`, and release those whose case is closed.",
	},
	ErasureHeld: {
		"erasure-held", Note, "A hold limits an erasure",
		"For {count} erased employee|employees, a hold keeps days or files.", "Release the hold when its case is closed. The next purge then completes the erasure.",
	},
	InputsRejected: {
		"inputs-rejected", Note, "Some input was rejected",
		"Imports refused {count} file|files or document|documents. The reasons are counted with the input.",
		"Have the operator correct or destroy the originals, which may hold location data.",
	},
}

// worded is a finding as people read it.
type worded struct {
	Finding
	Severity Severity `json:"severity"`
	Title    string   `json:"title"`
	Detail   string   `json:"detail"`
	Action   string   `json:"action"`
}

func word(findings []Finding) []worded {
	all := make([]worded, len(findings))
	for i, f := range findings {
		w := f.Code.wording()
		figures := strings.NewReplacer(
			"{count}", number(f.Count), "{times}", times(f.Count), "{expected}", number(f.Expected), "{erased}", number(f.Erased), "{entry}", serial(f.Entry),
			"{noExpiry}", number(f.Phones.NoExpiry), "{keptExpired}", number(f.Phones.KeptExpired),
			"{seconds}", duration(f.Seconds), "{from}", moment(f.Span.From), "{to}", moment(f.Span.To),
		)
		all[i] = worded{f, f.Code.Severity(), w.title, figures.Replace(inflect(w.detail, f.Count)), w.action}
	}
	return all
}
