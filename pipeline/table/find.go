package table

import (
	"context"
	"slices"

	"crumbs/model/day"
	"crumbs/pg"
)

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
		sameAs  = map[string][]int{} // for a stored id, the employees that it is
	)
	for i, employee := range employees {
		key := day.SpellingKey(employee)
		byKey[key] = append(byKey[key], i)
	}
	isWanted := func(stored string) bool {
		for _, i := range byKey[day.SpellingKey(stored)] {
			if !day.NearSpelling(stored, employees[i]) {
				sameAs[stored] = append(sameAs[stored], i)
			} else {
				matches[i].NearSpellings = append(matches[i].NearSpellings, stored)
			}
		}
		return len(sameAs[stored]) > 0
	}
	err := rows.EachRowOf(ctx, filter, isWanted, func(row pg.RowMeta) {
		for _, i := range sameAs[row.ID.Employee] {
			matches[i].Days = append(matches[i].Days, row)
		}
	})
	for i := range matches {
		slices.Sort(matches[i].NearSpellings)
	}
	return matches, err
}

// FindPeople is Find for people who may have several ids each.
func FindPeople(ctx context.Context, rows pg.Lister, filter pg.Filter, people ...[]string) ([]Match, error) {
	byID, err := Find(ctx, rows, filter, slices.Concat(people...)...)
	matches := make([]Match, len(people))
	for i, ids := range people {
		for _, match := range byID[:len(ids)] {
			matches[i].Days = append(matches[i].Days, match.Days...)
			for _, near := range match.NearSpellings {
				isOwn := slices.ContainsFunc(ids, func(id string) bool { return day.Fold(id) == day.Fold(near) })
				if !isOwn && !slices.Contains(matches[i].NearSpellings, near) {
					matches[i].NearSpellings = append(matches[i].NearSpellings, near)
				}
			}
		}
		byID = byID[len(ids):]
	}
	return matches, err
}
