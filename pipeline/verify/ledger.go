package verify

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Actual puts a database into the terms in which its ledger records it.
func Actual(id ledger.DatabaseID, rules *retention.Rules, groups []pg.RowGroup) ledger.Actual {
	actual := ledger.Actual{Database: id, Policy: rules.Policy, Groups: rules.GroupPolicies(), RulesDigest: rules.Digest()}
	for _, group := range groups {
		actual.Days += group.Rows
		actual.DaysSeal ^= group.Seal
	}
	return actual
}

// findInLedger needs no repair: the new baseline settles what it finds.
func (c *check) findInLedger(context.Context) error {
	rows, faults := c.Ledger.Sums.Total.Rows, c.Ledger.Sums.Faults(Actual(c.Database, c.rules, c.groups))
	c.Entries, c.Emptied, c.Retracted = c.Ledger.Length, rows.Emptied, rows.Retracted
	c.Stored, c.Purged, c.Erased, c.Adjusted = rows.Stored, rows.Purged, rows.Erased, rows.Adjusted
	for _, broken := range c.Ledger.Breaks {
		c.describe("%s", broken)
	}
	for _, fault := range faults {
		switch {
		case fault.Code != ledger.BalanceDiffers:
			c.describe("%s", cmp.Or(ledgerFaultText[fault.Code], fault.Code.Label()))
		case fault.Count < fault.Expected:
			c.describe("rows were removed by hand: the ledger accounts for %d, and the table has %d", fault.Expected, fault.Count)
		default:
			c.describe("rows were added by hand: the ledger accounts for %d, and the table has %d", fault.Expected, fault.Count)
		}
	}
	c.Found = slices.Concat(c.Found, ledger.FaultsOf(c.Ledger.Breaks), faults)
	return nil
}

var ledgerFaultText = map[ledger.FaultCode]string{
	ledger.SealDiffers:   "rows were replaced by hand: their seals are not those that the ledger recorded",
	ledger.PolicyDiffers: "the policy in force is not the last one in the ledger",
	ledger.RulesDiffer:   "groups, holds, erasures or the date of a policy change were edited, added or removed by hand",
}

// findChangedPolicy adds the repair. Where the ledger is broken too, nothing
// says which policy is the right one, and the baseline takes the one in force.
func (c *check) findChangedPolicy(context.Context) error {
	recorded := c.Ledger.Sums.Total.Policy
	if recorded == nil || *recorded == c.rules.Policy {
		return nil
	}
	if len(c.Ledger.Breaks) > 0 && c.rules.Policy.Check() == nil {
		c.repair(nil, "accept the policy in force, as the ledger is broken; check it with `crumbs policy show`")
		return nil
	}
	c.rules = new(*c.rules)
	c.rules.Policy = *recorded
	c.repair(func(ctx context.Context) error {
		return c.db.WithoutImports(ctx, func(tx *pg.Tx) error { return tx.RestorePolicy(ctx, *recorded) })
	}, "put back the last policy in the ledger, which keeps days for %d days", recorded.RetentionDays)
	return nil
}

// findLostHolds errs on the side of keeping. The ledger does not say whom a hold
// covered, so a hold on everyone stands in for each one that is lost.
func (c *check) findLostHolds(context.Context) error {
	if slices.ContainsFunc(c.Found, func(f ledger.Fault) bool { return f.Code == ledger.RulesDiffer }) {
		c.repair(nil, "accept the holds and erasures as they are; check `crumbs hold list`, and repeat any erasure that may have been removed")
	}
	c.LostHolds = ledger.LostHolds(ledger.HoldsInForce(c.Ledger.Notable), c.rules)
	for _, lost := range c.LostHolds {
		c.describe("hold %d was edited or removed by hand", lost.Number)
		c.rules = new(*c.rules)
		c.rules.Holds = append(slices.Clip(c.rules.Holds), retention.Hold{Everyone: true, From: retention.OpenFrom, To: retention.OpenTo})
		caseRef := fmt.Sprint(retention.LostHoldCase, lost.Number)
		c.repair(func(ctx context.Context) error { return holdEveryone(ctx, c.db, caseRef) },
			"hold everyone's days in place of hold %d; add that hold again, then run `crumbs hold release --case %s`", lost.Number, caseRef)
	}
	return nil
}

func holdEveryone(ctx context.Context, db *pg.DB, caseRef string) error {
	return db.WithoutImports(ctx, func(tx *pg.Tx) error {
		hold := retention.NamedHold{Everyone: true, Case: caseRef, PlacedAt: tx.Rules.Now}
		if err := tx.AddHold(ctx, &hold); err != nil {
			return err
		}
		_, err := tx.RecordChange(ctx, ledger.Event{Kind: ledger.HoldPlaced, About: oplog.Everyone, Hold: &ledger.Hold{Number: hold.Number, Everyone: true}})
		return err
	})
}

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

// Against checks that the ledger still holds what a report saw, given that the anchor
// observed the check. Nothing vouches for the report's file, so a mismatch does not go on record.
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

// explainRollback finds nothing, as only a place outside the database can show a
// rollback. It says what closing that incident means.
func (c *check) explainRollback(ctx context.Context) error {
	if _, open := ledger.Incidents(c.Ledger.Notable); !open.Has(ledger.RolledBack) {
		return nil
	}
	c.repair(nil, "accept the database as it was rolled back, and let purges go on; first repeat the holds and erasures that it lost")
	holds, err := c.db.Holds(ctx)
	for _, hold := range holds {
		if strings.HasPrefix(hold.Case, retention.LostHoldCase) {
			c.repair(nil, "keep everyone's days in place of a lost hold, until you repeat it or run `crumbs hold release --case %s`", redact.Printable(hold.Case))
		}
	}
	return err
}
