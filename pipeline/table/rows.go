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
	// An id that was edited to be no date may be of any date that a hold spans.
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
	// strays are the stray tables that have rows.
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

// Match is what is stored under an employee id.
type Match struct {
	Days []pg.RowMeta // in any letter case
	// NearSpellings are other ids with days, which differ from it only by leading zeros.
	NearSpellings []string
}

// LastDate is that of the newest day, or 0.
func (m Match) LastDate() (last day.Date) {
	for _, row := range m.Days {
		last = max(last, row.ID.Date)
	}
	return last
}

// Find gives a Match for each employee, from one pass over the ids.
func Find(ctx context.Context, rows pg.Lister, filter pg.Filter, employees ...string) ([]Match, error) {
	var (
		matches = make([]Match, len(employees))
		byKey   = map[string][]int{}
		sameAs  = map[string][]int{} // for each id met so far, the employees that it is
	)
	for i, employee := range employees {
		key := day.SpellingKey(employee)
		byKey[key] = append(byKey[key], i)
	}
	err := rows.EachRow(ctx, filter, func(row pg.RowMeta) {
		stored := row.ID.Employee
		if _, met := sameAs[stored]; !met {
			sameAs[stored] = nil
			for _, i := range byKey[day.SpellingKey(stored)] {
				if day.NearSpelling(stored, employees[i]) {
					matches[i].NearSpellings = append(matches[i].NearSpellings, stored)
				} else {
					sameAs[stored] = append(sameAs[stored], i)
				}
			}
		}
		for _, i := range sameAs[stored] {
			matches[i].Days = append(matches[i].Days, row)
		}
	})
	return matches, err
}
