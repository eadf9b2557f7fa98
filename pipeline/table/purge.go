package table

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// A purge waits for a partition in short attempts, since imports and readers of
// that date queue up behind it, and gives up once its patience is spent.
const (
	lockAttempt  = 500 * time.Millisecond
	lockPatience = 10 * time.Second
)

// Purged counts the days that a purge destroyed or, in a dry run, would destroy.
type Purged struct {
	Expired int64 `json:"expired"`
	Erased  int64 `json:"erased"`
	// WorstDelaySeconds is the longest that one of them had waited.
	WorstDelaySeconds int64 `json:"worstDelaySeconds"`
	// Left are the days that had to stay, on the LockedDates.
	Left        int64      `json:"left"`
	LockedDates []day.Date `json:"lockedDates,omitempty"`
}

// Purge destroys every day that has expired or was erased, and that no hold keeps.
// If it meets a change made by hand, it calls onEdit before it destroys the traces.
func Purge(ctx context.Context, db *pg.DB, onEdit func() error) (Purged, error) {
	return purge(ctx, db, onEdit, false)
}

// PurgeErased is Purge that leaves the days which have only expired.
func PurgeErased(ctx context.Context, db *pg.DB, onEdit func() error) (Purged, error) {
	return purge(ctx, db, onEdit, true)
}

func purge(ctx context.Context, db *pg.DB, onEdit func() error, onlyErased bool) (purged Purged, err error) {
	const rounds = 3
	for range rounds {
		if err = purged.round(ctx, db, onEdit, onlyErased); !errors.Is(err, errMoreToErase) {
			return purged, err
		}
	}
	return purged, nil // the erasures stay due, and say so
}

var errMoreToErase = errors.New("an erasure or a release came during the purge")

func (p *Purged) round(ctx context.Context, db *pg.DB, onEdit func() error, onlyErased bool) error {
	rules, err := db.Rules(ctx)
	if err != nil {
		return err
	}
	whole, err := datesToListWhole(ctx, db, rules)
	if err != nil {
		return err
	}
	survey, err := takeSurvey(ctx, db, rules, true, whole)
	if err != nil {
		return err
	}
	survey.onlyErased = onlyErased
	dates, err := datesToRewrite(ctx, db, rules, survey)
	if err != nil {
		return err
	}
	if survey.edited || len(survey.strays) > 0 {
		err = onEdit()
	}
	if len(survey.spellings) > 0 {
		err = cmp.Or(err, db.Exclusively(ctx, func(tx *pg.Tx) error { return tx.HideErased(ctx, survey.spellings) }))
	}
	// Each step below runs even after an error, and even if nothing is due. What this purge or a
	// killed one has removed must not stay in any file.
	err = cmp.Or(err, p.rewriteStrays(ctx, db, survey), p.rewrite(ctx, db, dates, survey))
	// A released hold's row still has its employee id. Only an erasure needs that gone now, so
	// otherwise a locked table is no failure.
	if kept := db.ForgetReleasedHolds(ctx, lockAttempt); rules.ErasureUnsettled() || !errors.Is(kept, pg.ErrBusy) {
		err = cmp.Or(err, kept)
	}
	unheld := pg.Filter{Dates: func(date day.Date) bool { return !rules.HoldsEveryone(date) }}
	if err = cmp.Or(err, db.TidyDates(ctx, unheld), db.ScrubWAL(ctx)); err == nil && rules.ErasureUnsettled() {
		err = settleErasures(ctx, db, rules)
	}
	return err
}

// datesToRewrite gives the dates with days to destroy. It adds those that may hold bytes which
// no query can see, such as a rolled-back import leaves.
func datesToRewrite(ctx context.Context, db *pg.DB, rules *retention.Rules, survey *Survey) ([]day.Date, error) {
	dates := slices.AppendSeq(slices.Clone(survey.LockedDates), maps.Keys(survey.dueOn))
	// Points that were removed go even if a hold has come since, as nothing can bring them back.
	trimmed, err := db.TrimmedDates(ctx)
	if err != nil {
		return nil, err
	}
	dates = slices.AppendSeq(dates, maps.Keys(trimmed))
	var more []day.Date
	if rules.ErasureUnsettled() {
		var all []day.Date
		if all, err = db.Dates(ctx); err != nil {
			return nil, err
		}
		dates = append(dates, slices.DeleteFunc(all, func(date day.Date) bool { return !rules.ErasureDueOn(date) })...)
		more, err = db.UnfinishedDates(ctx, rules.Now.AddDate(100, 0, 0))
	} else {
		more, err = db.UnfinishedDates(ctx, rules.Now)
		more = slices.DeleteFunc(more, rules.HoldsEveryone)
	}
	return slices.Compact(slices.Sorted(slices.Values(append(dates, more...)))), err
}

// rewrite does all that it can: one date that is locked, or that fails, does not
// keep the others.
func (p *Purged) rewrite(ctx context.Context, db *pg.DB, pending []day.Date, survey *Survey) error {
	var (
		waited  time.Duration
		failure error
	)
	for ; len(pending) > 0 && ctx.Err() == nil; pending = pending[1:] {
		date, wait := pending[0], lockAttempt
		if waited >= lockPatience {
			wait = 0
		}
		started := time.Now()
		event, err := destroyDue(ctx, db, survey, func(tx *pg.Tx, keep func(pg.RowMeta) bool) error {
			return tx.Rewrite(ctx, date, wait, keep)
		})
		switch {
		case err == nil:
			p.count(event)
		case !errors.Is(err, pg.ErrBusy):
			p.Left += survey.dueOn[date]
			failure = cmp.Or(failure, err)
		case wait > 0:
			waited += time.Since(started)
			pending = append(pending, date)
		default:
			p.Left += survey.dueOn[date]
			p.LockedDates = append(p.LockedDates, date)
		}
	}
	if slices.Sort(p.LockedDates); failure == nil && len(p.LockedDates) > 0 {
		failure = fmt.Errorf("could not finish: %w", pg.ErrBusy)
	}
	return cmp.Or(ctx.Err(), failure)
}

// rewriteStrays rewrites every table that was attached or detached by hand, due or not, since
// nothing shows what dead rows it has.
func (p *Purged) rewriteStrays(ctx context.Context, db *pg.DB, survey *Survey) (failure error) {
	for _, table := range survey.strays {
		event, err := destroyDue(ctx, db, survey, func(tx *pg.Tx, keep func(pg.RowMeta) bool) error {
			return tx.RewriteTable(ctx, table, lockAttempt, keep)
		})
		if failure = cmp.Or(failure, err); err == nil {
			p.count(event)
		}
	}
	return failure
}

func (p *Purged) count(event ledger.Event) {
	p.Expired += event.Rows.Purged
	p.Erased += event.Rows.Erased
	if event.Delay != nil {
		p.WorstDelaySeconds = max(p.WorstDelaySeconds, event.Delay.WorstSeconds)
	}
}

// destroyDue rewrites a table without the rows that must go once it has
// the lock, and records that in the same transaction.
func destroyDue(ctx context.Context, db *pg.DB, survey *Survey, rewrite func(tx *pg.Tx, keep func(pg.RowMeta) bool) error) (ledger.Event, error) {
	event := ledger.Event{Kind: ledger.Destruction}
	err := db.Exclusively(ctx, func(tx *pg.Tx) error {
		var destroyed []retention.State
		err := rewrite(tx, func(row pg.RowMeta) (keep bool) {
			state := survey.judge(tx.Rules, row)
			switch {
			case !state.MustDestroy(), survey.onlyErased && !state.Erased:
				return true
			case state.Erased:
				event.Rows.Erased++
			default:
				event.Rows.Purged++
			}
			event.Rows.Seal ^= row.Seal
			destroyed = append(destroyed, state)
			return false
		})
		if err == nil && len(destroyed) > 0 {
			event.Delay = ledger.DelayOf(tx.Rules, destroyed)
			_, err = tx.Record(ctx, event)
		}
		return err
	})
	return event, err
}

// settleErasures notes that a purge under the planned rules has finished.
func settleErasures(ctx context.Context, db *pg.DB, planned *retention.Rules) error {
	return db.Exclusively(ctx, func(tx *pg.Tx) error {
		if !tx.Rules.ErasureUnsettled() {
			return nil
		}
		survey, err := TakeSurvey(ctx, tx, tx.Rules, false)
		if err != nil {
			return err
		}
		if survey.ErasedDays > 0 || tx.Rules.ErasesMoreThan(planned) {
			return errMoreToErase
		}
		return tx.SettleErasures(ctx, survey.Erased, survey.spellings)
	})
}
