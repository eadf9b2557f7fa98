// Package audit turns the ledger and the counts of the table into the figures and
// the verdict of a report. It does no I/O and reads no clock.
package audit

import (
	"time"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/reports"
)

// Evidence is one consistent view of a database.
type Evidence struct {
	Now          time.Time // by the database's clock
	Database     ledger.DatabaseID
	Policy       retention.Policy // in force now
	RulesDigest  int64
	Organization string

	Ledger []ledger.Entry // at least the notable ones, in order, whatever the period
	Breaks []ledger.Break
	Head   ledger.Head
	// Faults are what a check has just found. A read-only database cannot have them in its ledger.
	Faults []ledger.Fault
	// ObjectsUnchecked says that the check had to leave out crumbs' own database objects.
	ObjectsUnchecked bool

	Table retention.TableCounts
	// Copies is what each managed place has, and Receipts the erasures in the Ledger.
	Copies   retention.Copies
	Receipts []ledger.Receipt
	Erasures map[retention.Person]retention.Erasure
	// Inbox counts the files of all inboxes. InboxesUnseen of them are judged by their last sweep.
	Inbox         retention.FileCounts
	InboxesUnseen int
	Sources       retention.SourceStanding // of all that runs read
	Server        retention.ServerInfo
	Backups       []retention.BackupInfo
	Phones        reports.Phones
	Collection    reports.Collection
}
