package pipeline

import (
	"context"
	"errors"

	"crumbs/model/ledger"
	"crumbs/model/phones"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/reports"
)

func surveyPhones(ctx context.Context, db *pg.DB, inv *Inventory) (holdings retention.Holdings, err error) {
	checks, err := db.PhoneChecks(ctx)
	inv.phones = nil
	for i := range checks {
		state := checks[i].Judge(inv.Rules)
		holdings.Count(inv.Rules, state, 1)
		if state.Erased {
			holdings.Note(checks[i].Owner, retention.Remains{Left: 1})
		} else if !state.Expired {
			inv.phones = append(inv.phones, checks[i])
		}
	}
	return holdings, err
}

// purgePhones rewrites the checks even if none is due, since each import leaves
// the bytes of those that it replaces.
func purgePhones(ctx context.Context, db *pg.DB, _ *Purged) error {
	rules, err := db.Rules(ctx)
	if err != nil {
		return err
	}
	holdings, err := surveyPhones(ctx, db, &Inventory{Rules: rules})
	if overdue := ledger.OverdueOf(holdings.Standing); err == nil && overdue != nil {
		_, err = db.Record(ctx, ledger.Event{Kind: ledger.OverdueFound, Place: retention.Phones, Overdue: overdue})
	}
	// An import may be about to store a check of someone who has just been erased.
	if err != nil || holdings.Total() == 0 && !rules.ErasureUnsettled() {
		return err
	}
	err = db.RewritePhoneChecks(ctx, smallTableWait, func(rules *retention.Rules, check *phones.Check) bool { return check.Judge(rules).MustDestroy() })
	if errors.Is(err, pg.ErrBusy) && holdings.Awaiting+holdings.Overdue == 0 && !rules.ErasureUnsettled() {
		return nil
	}
	return err
}

func sumUpPhones(checks []phones.Check) (sum reports.Phones) {
	for i := range checks {
		if sum.Checked++; checks[i].KeepsExpired() {
			sum.Keeping++
		}
		sum.NoExpiry += checks[i].NoExpiry
		sum.KeptExpired += checks[i].KeptExpired
		sum.ExpiredSince += checks[i].ExpiredSince
	}
	return sum
}
