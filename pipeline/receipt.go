package pipeline

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// ErrUnconfirmed says that the ledger does not bear a receipt out.
var ErrUnconfirmed = errors.New("the ledger does not confirm this receipt")

// CheckReceipt gives the erasure that a receipt names, if the chain is whole, and
// how far it has come by now. Unless employee is empty, it must be that employee's.
func CheckReceipt(ctx context.Context, db *pg.DB, text, employee string) (receipt ledger.Receipt, progress Progress, err error) {
	unconfirmed := func(why string) (ledger.Receipt, Progress, error) {
		return receipt, progress, fmt.Errorf("%w: %v", ErrUnconfirmed, why)
	}
	var (
		rules retention.Rules
		whole pg.Ledger
	)
	err = db.Snapshot(ctx, func(view *pg.View) (err error) {
		rules = *view.Rules
		whole, err = view.Ledger(ctx)
		return err
	})
	if err != nil {
		return receipt, progress, err
	}
	if breaks := whole.Breaks; len(breaks) > 0 {
		return unconfirmed(breaks[0].String())
	}
	receipts := ledger.Receipts(whole.Notable, &rules)
	i := slices.IndexFunc(receipts, func(r ledger.Receipt) bool { return strings.EqualFold(r.Receipt(), strings.TrimSpace(text)) })
	if i < 0 {
		return unconfirmed("it names no erasure in this database")
	}
	switch receipt = receipts[i]; {
	case len(receipt.People) == 0:
		return unconfirmed("its erasure was removed outside crumbs; see `crumbs incident list`")
	case wasEdited(receipt, &rules, &whole.Outline):
		return unconfirmed("the rules were changed by hand, and its erasure may have been too; see `crumbs incident list`, and erase the employee again")
	case employee == "":
	case !slices.Contains(receipt.People, rules.Key.Person(employee)):
		return unconfirmed("it is for another employee")
	case len(receipt.People) > 1 && receipt.Erasure == 0:
		return unconfirmed("the ledger does not show which of several employees it is for; erase the employee again for a receipt that does")
	}
	// Without the counts that the last purge noted, the survey has to look at the table itself.
	rules.Erasures = maps.Clone(rules.Erasures)
	for _, person := range receipt.People {
		erasure := rules.Erasures[person]
		erasure.HeldDays = nil
		rules.Erasures[person] = erasure
	}
	inv := Inventory{Rules: &rules, skipLocked: true, otherIDs: true}
	err = inv.take(ctx, db)
	return receipt, inv.progressOf(receipt.People...), err
}

// wasEdited reports whether the stored erasure may not be the one that was ordered. Closing
// an incident accepts edited rules, but that does not make an edited erasure complete.
func wasEdited(receipt ledger.Receipt, rules *retention.Rules, outline *ledger.Outline) bool {
	var digest int64
	for _, person := range receipt.People {
		for _, erasure := range rules.Erasures[person].All() {
			if erasure.Number == receipt.Erasure {
				digest ^= rules.Key.ErasureDigest(person, erasure)
			}
		}
	}
	if digest == receipt.RulesDigest {
		return false
	}
	// The digests also differ if the entry changed the roster, or if its time was corrected.
	return outline.Sums.Total.RulesDigest != rules.Digest() || slices.ContainsFunc(outline.Notable, func(later ledger.Entry) bool {
		return later.Seq > receipt.Seq && later.Baseline != nil && later.RulesDigest != 0
	})
}
