package verify

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"crumbs/model/ledger"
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

// findChangedPolicy plans the repair for a fault that findInLedger has reported. If the ledger
// is broken too, nothing says which policy is right, and the one in force stays.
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
