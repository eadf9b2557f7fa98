// Package oplog defines the operator log: who did something, why, and whom it
// concerned. These details are personal data, so the ledger holds only their hash.
package oplog

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"crumbs/model/retention"
)

// Operator is who runs a command, and why.
type Operator struct {
	Command string // such as "hold add"
	// By is the name that the operator gave, or else Account.
	By string
	// Account is the login that ran the command or, under sudo, the one behind it.
	Account string
	Reason  string
}

// IsStated reports whether the operator gave a name or a reason.
func (o Operator) IsStated() bool { return o.Reason != "" || o.By != o.Account }

// Subject says whom an action concerns. The zero Subject does not say.
type Subject struct {
	stated    bool
	everyone  bool
	employees []string
	people    []retention.Person
}

// The subjects that name no employee.
var (
	Everyone = Subject{stated: true, everyone: true}
	Nobody   = Subject{stated: true}
)

// Employees is the subject of an action on these employees.
func Employees(ids ...string) Subject { return Subject{stated: true, employees: ids} }

// People is Employees for those whose ids are not at hand.
func People(people ...retention.Person) Subject { return Subject{stated: true, people: people} }

// IsStated reports whether s says whom it concerns, even if that is nobody.
func (s Subject) IsStated() bool { return s.stated }

// Details are what the log adds to one ledger entry.
type Details struct {
	Operator
	People   []retention.Person
	Everyone bool
	// PlacedHold is the number of the hold that the entry placed, or 0.
	PlacedHold int64
	// Salt keeps anyone from guessing destroyed details by their hash.
	Salt [16]byte
}

// NewDetails knows the subject's employees by their keyed hashes alone.
func NewDetails(key *retention.Key, operator Operator, about Subject, salt [16]byte) Details {
	details := Details{Operator: operator, Everyone: about.everyone, People: append(key.People(about.employees), about.people...), Salt: salt}
	slices.SortFunc(details.People, retention.ComparePeople)
	details.People = slices.Compact(details.People)
	details.Reason = withoutIDs(details.Reason, about.employees)
	return details
}

// Sum is the hash that binds the details to their ledger entry.
func (d *Details) Sum() [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%x %x %x %x %x %x %t %d", d.Salt, d.Command, d.By, d.Account, d.Reason, d.People, d.Everyone, d.PlacedHold))
}

// Concerns reports whether the action was on this person, alone or with others.
func (d *Details) Concerns(person retention.Person) bool {
	return d.Everyone || slices.Contains(d.People, person)
}

// Row is an entry's details as they are stored.
type Row struct {
	Seq int64 // of the ledger entry
	At  time.Time
	Details
}
