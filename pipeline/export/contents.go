// Package export writes the package that answers an access request or a case: a signed zip
// file with a page for people to read, and the same data for programs.
package export

import (
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/phones"
	"crumbs/model/retention"
	"crumbs/model/staff"
)

// About says where a package comes from.
type About struct {
	Organization string             `json:"organization,omitempty"`
	MadeAt       time.Time          `json:"madeAt"`
	Version      string             `json:"version"`
	Database     ledger.DatabaseID  `json:"database"`
	LedgerHead   ledger.Head        `json:"ledgerHead"` // the entry that records the reading
	SignedBy     ledger.Fingerprint `json:"keyFingerprint"`
	Case         string             `json:"case,omitempty"`
}

// Person is all that a package says of one employee.
type Person struct {
	Employee string `json:"employee"`
	// OtherIDs are former ids, and other spellings under which days are stored.
	OtherIDs      []string `json:"otherIds,omitempty"`
	RetentionDays int      `json:"retentionDays"`
	Days          []Day    `json:"-"`
	// These stored days are not in the package.
	AwaitingPurge int        `json:"daysAwaitingPurge"`
	Edited        []day.Date `json:"daysChangedByHand,omitempty"`

	// Backups counts those of the whole database.
	Backups  int          `json:"backups"`
	Roster   *staff.Entry `json:"roster,omitempty"`
	Phones   []Phone      `json:"phones,omitempty"`
	RawFiles RawFiles     `json:"rawFiles"`
	Readings []Reading    `json:"readings"`
	LogDays  int          `json:"logDays"`
	// UnknownReadings may have concerned the person, but their details are lost or were never recorded.
	UnknownReadings int `json:"unknownReadings"`
	// MayLackReadings says that the ledger was changed by hand.
	MayLackReadings bool `json:"mayLackReadings,omitempty"`
}

// Day is a stored day, and where it stands.
type Day struct {
	*day.Row
	State retention.State
	// Every has all stored points, including the GPX points that the document leaves out.
	Every []day.SourcedPoint
}

// Phone is what an import noted about one of the person's phones.
type Phone struct {
	LastWrite time.Time `json:"lastWriteAt"`
	Expires   time.Time `json:"noteExpiresAt"`
	phones.Counts
}

// RawFiles counts uploads in inboxes. Their names and content may be other people's.
type RawFiles struct {
	Count      int       `json:"count"`
	Held       int       `json:"held"`
	LastExpiry time.Time `json:"lastExpiresAt,omitzero"`
	// Unknown could not be read or attributed, or have not been read yet.
	Unknown       int `json:"mayHoldAnyone"`
	InboxesUnseen int `json:"inboxesUnseen"`
}

// Reading is one time that someone could see the person's days.
type Reading struct {
	At     time.Time `json:"at"`
	By     string    `json:"by"`
	What   string    `json:"what"`
	Reason string    `json:"reason,omitempty"`
}

// Case is what a package for a case says beside its people.
type Case struct {
	Holds    []retention.NamedHold
	RawFiles RawFiles
}

func (p *Person) points() (n int) {
	for _, d := range p.Days {
		n += len(d.Every)
	}
	return n
}

// zone is the one in which to show times that belong to no day.
func (p *Person) zone() *time.Location {
	for _, d := range slices.Backward(p.Days) {
		if len(d.Every) > 0 {
			return d.Zone()
		}
	}
	return time.UTC
}
