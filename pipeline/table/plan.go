package table

import (
	"context"
	"maps"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Plan is what a purge has to do. Making one changes nothing.
type Plan struct {
	// RowsOn has an entry for each date to rewrite, with its number of rows to
	// destroy. That is 0 where only bytes that no query can see may have to go, or
	// where another session's lock kept the rows from being counted.
	RowsOn          map[day.Date]int64
	Expired, Erased int64
}

// Dates are the dates to rewrite, oldest first.
func (p *Plan) Dates() []day.Date { return slices.Sorted(maps.Keys(p.RowsOn)) }

func (p *Plan) addDate(date day.Date) { p.RowsOn[date] += 0 }

// PlanPurge finds what must go under the rules. They need not be the stored
// ones, which lets a command preview a change to them.
func PlanPurge(ctx context.Context, db *pg.DB, rules *retention.Rules) (Plan, error) {
	plan := Plan{RowsOn: map[day.Date]int64{}}
	err := eachDue(ctx, db, rules, plan.addDate, func(row pg.RowMeta, state retention.State) {
		if plan.RowsOn[row.ID.Date]++; state.Erased {
			plan.Erased++
		} else {
			plan.Expired++
		}
	})
	if err != nil {
		return plan, err
	}
	dates, err := db.UnfinishedDates(ctx, rules.Now)
	for _, date := range dates {
		if !rules.HoldsEveryone(date) {
			plan.addDate(date)
		}
	}
	if err != nil || !rules.ErasureDue() {
		return plan, err
	}
	// An erasure takes in every date, whether or not it shows a row of the person:
	// a transaction that was rolled back may have left one on disk.
	dates, err = db.Dates(ctx)
	for _, date := range dates {
		if rules.ErasureDueOn(date) {
			plan.addDate(date)
		}
	}
	return plan, err
}

// Destroy rewrites a date's partition without the rows that must go once it has
// the lock, and records that in the same transaction.
func Destroy(ctx context.Context, db *pg.DB, date day.Date, wait time.Duration) (ledger.Event, error) {
	event := ledger.Event{Kind: ledger.Destruction}
	err := db.Exclusively(ctx, func(tx *pg.Tx) error {
		var destroyed []retention.State
		err := tx.Rewrite(ctx, date, wait, func(row pg.RowMeta) (keep bool) {
			state := Judge(tx.Rules, row)
			switch {
			case !state.MustDestroy():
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
