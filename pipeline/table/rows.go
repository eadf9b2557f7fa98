// Package table applies the retention rules to the stored days: it counts them,
// finds those that are due, and destroys them.
package table

import (
	"context"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Judge says where a stored day stands under the rules.
func Judge(rules *retention.Rules, row pg.RowMeta) retention.State {
	return rules.Judge(row.ID, rules.ExpiredAt(row.ExpiresAt, row.CutAt))
}

// eachDue visits the days that must be destroyed. Unless an erasure is due, its
// cost follows the number of expired rows, not of live ones.
func eachDue(ctx context.Context, rows pg.Lister, rules *retention.Rules, onBusy func(day.Date), visit func(pg.RowMeta, retention.State)) error {
	filter := pg.Filter{Dates: func(date day.Date) bool { return !rules.HoldsEveryone(date) }, OnBusy: onBusy}
	if !rules.ErasureDue() {
		filter.ExpiredBy = rules.Now
	}
	return rows.EachRow(ctx, filter, func(row pg.RowMeta) {
		if state := Judge(rules, row); state.MustDestroy() {
			visit(row, state)
		}
	})
}

// Backlog counts the days that are Awaiting their purge or Overdue, and no others.
func Backlog(ctx context.Context, rows pg.Lister, rules *retention.Rules) (standing retention.Standing, err error) {
	err = eachDue(ctx, rows, rules, nil, func(_ pg.RowMeta, state retention.State) { standing.Count(rules, state, 1) })
	return standing, err
}

// DaysOf lists an employee's stored days, in any letter case.
func DaysOf(ctx context.Context, rows pg.Lister, employee string, filter pg.Filter) (days []pg.RowMeta, err error) {
	folded := day.Fold(employee)
	err = rows.EachRow(ctx, filter, func(row pg.RowMeta) {
		if day.Fold(row.ID.Employee) == folded {
			days = append(days, row)
		}
	})
	return days, err
}
