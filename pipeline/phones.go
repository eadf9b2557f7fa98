package pipeline

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/phones"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/reports"
)

// phonesLockWait is short, because imports queue up behind a purge that waits.
const phonesLockWait = 2 * time.Second

func surveyPhones(ctx context.Context, db *pg.DB, inv *Inventory) (retention.Holdings, error) {
	checks, err := db.PhoneChecks(ctx)
	return inv.judgePhones(checks), err
}

// endingPhoneChecks leaves out only checks that are live, so that a purge does not read every phone's.
func endingPhoneChecks(ctx context.Context, db *pg.DB, rules *retention.Rules) ([]phones.Check, error) {
	lastExpired := day.DateOf(rules.Now, time.UTC)
	for lastExpired > 0 && rules.LatestExpiry(lastExpired).After(rules.Now) {
		lastExpired--
	}
	return db.EndingPhoneChecks(ctx, rules.Now, lastExpired, slices.Collect(maps.Keys(rules.Erasures)))
}

func (inv *Inventory) judgePhones(checks []phones.Check) (holdings retention.Holdings) {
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
	return holdings
}

// purgePhones destroys the checks that are due. After an import it rewrites the table even if
// none is, since a check that was replaced leaves its bytes behind.
func purgePhones(ctx context.Context, db *pg.DB, _ *Purged) error {
	rules, err := db.Rules(ctx)
	if err != nil {
		return err
	}
	checks, err := endingPhoneChecks(ctx, db, rules)
	holdings := (&Inventory{Rules: rules}).judgePhones(checks)
	if err = cmp.Or(err, db.RecordOverdue(ctx, retention.Phones, holdings.Standing)); err != nil {
		return err
	}
	// An import may be about to store a check of someone who has just been erased.
	urgent := holdings.Awaiting+holdings.Overdue > 0 || rules.ErasureUnsettled()
	if !urgent {
		if written, err := db.PhoneChecksWritten(ctx); err != nil || !written {
			return err
		}
	}
	err = db.RewritePhoneChecks(ctx, phonesLockWait, func(rules *retention.Rules, check *phones.Check) bool { return check.Judge(rules).MustDestroy() })
	if errors.Is(err, pg.ErrBusy) && !urgent {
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
