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

// eachEnded visits the days that have expired or were erased, and may leave out
// those that a hold keeps. Unless an erasure is unsettled, its cost follows the
// number of expired rows, not of live ones.
func eachEnded(ctx context.Context, rows pg.Lister, rules *retention.Rules, onBusy func(day.Date), visit func(pg.RowMeta, retention.State)) error {
	filter := pg.Filter{OnBusy: onBusy}
	if !rules.ErasureUnsettled() {
		filter.ExpiredBy, filter.Dates = rules.Now, func(date day.Date) bool { return !rules.HoldsEveryone(date) }
	}
	return rows.EachRow(ctx, filter, func(row pg.RowMeta) {
		if state := Judge(rules, row); state.Expired || state.Erased {
			visit(row, state)
		}
	})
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
