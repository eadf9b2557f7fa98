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
	case employee == "":
	case !slices.Contains(receipt.People, rules.Key.Person(employee)):
		return unconfirmed("it is for another employee")
	case len(receipt.People) > 1 && receipt.Erasure == 0:
		return unconfirmed("the ledger does not show which of several employees it is for; erase the employee again for a receipt that does")
	}
	// The table itself must bear the state out, whatever the last purge noted.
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
