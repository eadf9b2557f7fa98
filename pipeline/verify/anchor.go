package verify

import (
	"context"
	"slices"

	"crumbs/model/ledger"
	"crumbs/pg"
)

// Anchor is the ledger's head as an earlier report gave it.
type Anchor struct {
	Database ledger.DatabaseID
	Head     ledger.Head
	// Package is the hash of the file, if it is an export's package.
	Package *ledger.Hash

	found *ledger.Hash // of the entry that has Head's number now
}

// Begin makes an Anchor an Observer.
func (*Anchor) Begin(context.Context, *pg.View) error { return nil }

// Follow looks for the entry that the report saw.
func (a *Anchor) Follow(entry *ledger.Entry) {
	if entry.Seq == a.Head.Seq {
		a.found = new(entry.Hash)
	}
}

// Against checks that the ledger still holds what a report saw. The anchor must have observed
// the check. A mismatch is not recorded as a fault, since the report's file may be what was
// changed.
func (r *Result) Against(anchor *Anchor) {
	switch {
	case anchor.Database != r.Database:
		r.describe("the report is of database %s, not of this one", anchor.Database)
	case anchor.found == nil:
		r.describe("the ledger was cut short: the report saw entry %d, which is gone", anchor.Head.Seq)
	// Closing an incident excuses a break, but the report that came before it still saw another ledger.
	case *anchor.found != anchor.Head.Hash, slices.ContainsFunc(r.Ledger.Excused, func(b ledger.Excused) bool {
		return b.Seq <= anchor.Head.Seq && anchor.Head.Seq < b.By
	}):
		r.describe("the ledger was rewritten: up to entry %d it is not the one that the report saw", anchor.Head.Seq)
	case anchor.Package != nil && !slices.ContainsFunc(r.Ledger.Notable, func(entry ledger.Entry) bool {
		return entry.Seq >= anchor.Head.Seq && entry.Package != nil && *entry.Package == *anchor.Package
	}):
		r.describe("the ledger does not have this package's hash: one of the two was changed")
	default:
		r.ReportEntry = anchor.Head.Seq
	}
}
