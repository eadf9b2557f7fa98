package pg

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/day"
	"crumbs/model/retention"
)

// Plan is what a purge has to do. Making one changes nothing.
type Plan struct {
	// RowsOn has an entry for each date to rewrite, with its number of doomed rows.
	// That is 0 where only bytes that no query can see may have to go, or where
	// another session's lock kept the rows from being counted.
	RowsOn  map[day.Date]int64
	Expired int64
	Erased  int64
}

// Dates are the dates to rewrite, oldest first.
func (p *Plan) Dates() []day.Date { return slices.Sorted(maps.Keys(p.RowsOn)) }

func (p *Plan) addDate(date day.Date) { p.RowsOn[date] += 0 }

// PlanPurge finds what the rules doom. They need not be the stored ones, which
// lets a command preview a change to them.
func (db *DB) PlanPurge(ctx context.Context, rules *retention.Rules) (Plan, error) {
	plan := Plan{RowsOn: map[day.Date]int64{}}
	err := db.with(ctx, func(conn *pgx.Conn) error {
		err := forEachDue(ctx, conn, rules, plan.addDate, func(row RowMeta, state retention.State) {
			if plan.RowsOn[row.ID.Date]++; state.Erased {
				plan.Erased++
			} else {
				plan.Expired++
			}
		})
		if err != nil {
			return err
		}
		if err := plan.addUnfinishedWrites(ctx, conn, rules); err != nil {
			return err
		}
		return plan.addErasures(ctx, conn, rules)
	})
	return plan, err
}

func (p *Plan) addUnfinishedWrites(ctx context.Context, q querier, rules *retention.Rules) error {
	var when time.Time
	return forEach(ctx, q, `SELECT DISTINCT day FROM crumbs.unfinished_writes WHERE first_expiry <= $1`,
		[]any{rules.Now}, []any{&when}, func() error {
			if date := day.DateOf(when, time.UTC); !rules.HoldsEveryone(date) {
				p.addDate(date)
			}
			return nil
		})
}

// addErasures takes in every date, whether or not it shows a row of the person:
// a transaction that was rolled back may have left one on disk.
func (p *Plan) addErasures(ctx context.Context, q querier, rules *retention.Rules) error {
	if !rules.ErasureDue() {
		return nil
	}
	dates, err := partitionDates(ctx, q)
	for _, date := range dates {
		if rules.ErasureDueOn(date) {
			p.addDate(date)
		}
	}
	return err
}

// forEachDue passes over the dates on which everyone is held. Unless an
// erasure is due, its cost follows the number of expired rows, not of live ones.
func forEachDue(ctx context.Context, q querier, rules *retention.Rules, onBusy func(day.Date), visit func(RowMeta, retention.State)) error {
	ifDue := func(row RowMeta) {
		if state := row.Judge(rules); state.MustDestroy() {
			visit(row, state)
		}
	}
	unheld := dateSet{func(date day.Date) bool { return !rules.HoldsEveryone(date) }, onBusy}
	if rules.ErasureDue() {
		return unheld.forEachRow(ctx, q, ifDue)
	}
	return unheld.inRanges(ctx, q, func(tx pgx.Tx, from, below string) error {
		// The planner has no statistics. Asking for an order that it may not sort
		// into holds it to the index on expires_at.
		if _, err := tx.Exec(ctx, `SET LOCAL enable_sort = off`); err != nil {
			return err
		}
		return forEachMeta(ctx, tx, `crumbs.tracking WHERE id >= $1 AND id < $2 AND expires_at <= $3 ORDER BY expires_at`,
			[]any{from, below, rules.Now}, ifDue)
	})
}
