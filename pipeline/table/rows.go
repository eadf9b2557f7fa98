// Package table applies the retention rules to the stored days: it counts them,
// finds those that are due, and destroys them.
package table

import (
	"context"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Judge says where a stored day stands under the rules.
func Judge(rules *retention.Rules, row pg.RowMeta) retention.State {
	state := rules.Judge(row.ID, rules.ExpiredAt(row.ExpiresAt, row.CutAt))
	// An edited id may have no date. Any hold on the employee then keeps the row.
	for i := 0; row.ID.Date == 0 && !state.Held && i < len(rules.Holds); i++ {
		if on := rules.Judge(day.ID{Date: rules.Holds[i].From, Employee: row.ID.Employee}, row.ExpiresAt); on.Held {
			state = on
		}
	}
	return state
}

// handEdits is what eachEnded saw of changes made by hand.
type handEdits struct {
	expiries
	// strays are the tables with rows that were attached or detached by hand.
	strays []pg.DayTable
}

// scanOptions may be left empty.
type scanOptions struct {
	onBusy func(day.Date) // as in pg.Filter
	// whole chooses the dates on which every row is looked at. Only a purge sets it.
	whole func(day.Date) bool
}

// eachEnded visits the days that have expired or were erased, and may leave out
// those that a hold keeps. Unless an erasure is unsettled, its cost follows the
// number of expired, doubtful and stray rows, not of live ones.
func eachEnded(ctx context.Context, rows pg.Lister, rules *retention.Rules, how scanOptions, visit func(pg.RowMeta, retention.State)) (*handEdits, error) {
	edits := &handEdits{expiries: expiries{of: map[string]time.Time{}, destroying: how.whole != nil}}
	judge := func(row pg.RowMeta) {
		if state := edits.judge(rules, row); state.Expired || state.Erased {
			visit(row, state)
		}
	}
	doubtful := map[pg.DayTable][]pg.RowMeta{}
	take := func(row pg.RowMeta) {
		if !edits.isDoubtful(rules, row) {
			judge(row)
			return
		}
		table, stray := edits.strayOf(row)
		if !stray {
			table = pg.PartitionOf(row.ID.Date)
		}
		doubtful[table] = append(doubtful[table], row)
	}
	err := rows.EachStrayRow(ctx, func(table pg.DayTable, row pg.RowMeta) {
		if !slices.Contains(edits.strays, table) {
			edits.strays = append(edits.strays, table)
		}
		take(row)
	})
	if err != nil {
		return edits, err
	}
	filter := pg.Filter{OnBusy: how.onBusy}
	if !rules.ErasureUnsettled() {
		filter.ExpiredBy = rules.Now
		filter.Latest = func(date day.Date) time.Time {
			if how.whole != nil && how.whole(date) {
				return rules.Now
			}
			return rules.LatestExpiry(date)
		}
		filter.Dates = func(date day.Date) bool { return !rules.HoldsEveryone(date) }
	}
	err = rows.EachRow(ctx, filter, func(row pg.RowMeta) {
		if _, stray := edits.strayOf(row); !stray {
			take(row)
		}
	})
	for table, some := range doubtful {
		if err == nil {
			err = edits.lookInto(ctx, rows, rules, table, some)
		}
		for _, row := range some {
			judge(row)
		}
	}
	return edits, err
}

func (e *handEdits) strayOf(row pg.RowMeta) (pg.DayTable, bool) {
	if i := slices.IndexFunc(e.strays, row.IsIn); i >= 0 {
		return e.strays[i], true
	}
	return pg.DayTable{}, false
}
