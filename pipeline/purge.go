package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"crumbs/importers/scratch"
	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backfill"
	"crumbs/pipeline/table"
)

// A purge waits for a lock in short attempts, since imports and readers of that
// date queue up behind it, and gives up once its patience is spent.
const (
	lockAttempt  = 500 * time.Millisecond
	lockPatience = 10 * time.Second
)

// Purged is what a purge destroyed or, in a dry run, would destroy.
type Purged struct {
	Expired int64 `json:"expired"`
	Erased  int64 `json:"erased"`
	// WorstDelaySeconds is the longest that one of them had waited.
	WorstDelaySeconds int64 `json:"worstDelaySeconds"`
	// Left are the days that had to stay, on the LockedDates.
	Left         int64      `json:"left"`
	LockedDates  []day.Date `json:"lockedDates,omitempty"`
	HoldsInForce int        `json:"holdsInForce"`

	Files SweptFiles `json:"files"`
}

// PreviewPurge counts what a purge under these rules would destroy.
func PreviewPurge(ctx context.Context, db *pg.DB, rules *retention.Rules) (Purged, error) {
	plan, err := table.PlanPurge(ctx, db, rules)
	if err != nil {
		return Purged{}, err
	}
	files, err := previewSweep(ctx, db, rules)
	return Purged{Expired: plan.Expired, Erased: plan.Erased, HoldsInForce: rules.HoldsInForce(), Files: files}, err
}

// Purge destroys every day and inbox file that has expired or was erased, and that no hold keeps.
func Purge(ctx context.Context, db *pg.DB) (Purged, error) {
	purged, err := destroyDays(ctx, db)
	totals := ledger.Totals{Destroyed: purged.Expired + purged.Erased, Left: purged.Left}
	_, err = recordEnd(ctx, db, ledger.Event{Kind: ledger.Purge, Totals: &totals}, err)
	files, sweepErr := sweepInboxes(ctx, db)
	purged.Files = files
	return purged, cmp.Or(err, sweepErr)
}

func destroyDays(ctx context.Context, db *pg.DB) (Purged, error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return Purged{}, err
	}
	plan, err := table.PlanPurge(ctx, db, rules)
	if err != nil {
		return Purged{}, err
	}
	purged := Purged{HoldsInForce: rules.HoldsInForce()}
	err = cmp.Or(purged.destroy(ctx, db, plan), db.CheckPartitions(ctx))
	if err == nil && rules.ErasureDue() {
		err = db.Exclusively(ctx, func(tx *pg.Tx) error {
			if tx.Rules.Generation != rules.Generation {
				return nil // the plan was made under other rules, so the erasures stay due
			}
			return tx.SettleErasures(ctx)
		})
	}
	_, queueErr := backfill.Destroy(ctx, db, rules)
	// Whatever is left, what did go must go wholly. That may be the work of an
	// earlier purge that was killed, so these steps run every time.
	return purged, cmp.Or(err, forgetReleasedHolds(ctx, db), queueErr, db.Tidy(ctx), db.ScrubWAL(ctx), scratch.Sweep())
}

// forgetReleasedHolds gives way to a lock: no day depends on it.
func forgetReleasedHolds(ctx context.Context, db *pg.DB) error {
	if err := db.ForgetReleasedHolds(ctx, lockAttempt); !errors.Is(err, pg.ErrBusy) {
		return err
	}
	return nil
}

// destroy does all that it can: one date that is locked, or that fails, does not
// keep the others.
func (p *Purged) destroy(ctx context.Context, db *pg.DB, plan table.Plan) error {
	var (
		waited  time.Duration
		failure error
	)
	for pending := plan.Dates(); len(pending) > 0 && ctx.Err() == nil; pending = pending[1:] {
		date, wait := pending[0], lockAttempt
		if waited >= lockPatience {
			wait = 0
		}
		started := time.Now()
		event, err := table.Destroy(ctx, db, date, wait)
		switch {
		case err == nil:
			p.count(event)
		case !errors.Is(err, pg.ErrBusy):
			p.Left += plan.RowsOn[date]
			failure = cmp.Or(failure, err)
		case wait > 0:
			waited += time.Since(started)
			pending = append(pending, date)
		default:
			p.Left += plan.RowsOn[date]
			p.LockedDates = append(p.LockedDates, date)
		}
	}
	if failure == nil && len(p.LockedDates) > 0 {
		failure = fmt.Errorf("could not finish: %w; run the command again when it has ended", pg.ErrBusy)
	}
	return cmp.Or(ctx.Err(), failure)
}

func (p *Purged) count(event ledger.Event) {
	p.Expired += event.Rows.Purged
	p.Erased += event.Rows.Erased
	if event.Delay != nil {
		p.WorstDelaySeconds = max(p.WorstDelaySeconds, event.Delay.WorstSeconds)
	}
}
