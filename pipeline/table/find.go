package table

import (
	"context"
	"slices"

	"crumbs/model/day"
	"crumbs/pg"
)

// Match is what is stored under a person's ids.
type Match struct {
	Days []pg.RowMeta // in any letter case
	// NearSpellings are other ids with days, which differ from those only by leading zeros.
	NearSpellings []string
}

// LastDate is that of the newest day, or 0.
func (m Match) LastDate() (last day.Date) {
	for _, row := range m.Days {
		last = max(last, row.ID.Date)
	}
	return last
}

// Find gives what is stored under any of one person's ids.
func Find(ctx context.Context, rows pg.Lister, filter pg.Filter, ids ...string) (Match, error) {
	matches, err := FindPeople(ctx, rows, filter, ids)
	return matches[0], err
}

// FindPeople is Find for several people, in one pass. It gives a Match for each, even with an error.
func FindPeople(ctx context.Context, rows pg.Lister, filter pg.Filter, people ...[]string) ([]Match, error) {
	var (
		matches    = make([]Match, len(people))
		candidates = map[string][]int{} // by day.SpellingKey, the people with such an id
		owners     = map[string][]int{} // by stored id, the people whose it is
	)
	for i, ids := range people {
		for _, id := range ids {
			if key := day.SpellingKey(id); !slices.Contains(candidates[key], i) {
				candidates[key] = append(candidates[key], i)
			}
		}
	}
	isWanted := func(stored string) bool {
		for _, i := range candidates[day.SpellingKey(stored)] {
			if slices.ContainsFunc(people[i], func(id string) bool { return day.Fold(id) == day.Fold(stored) }) {
				owners[stored] = append(owners[stored], i)
			} else {
				matches[i].NearSpellings = append(matches[i].NearSpellings, stored)
			}
		}
		return len(owners[stored]) > 0
	}
	err := rows.EachRowOf(ctx, filter, isWanted, func(row pg.RowMeta) {
		for _, i := range owners[row.ID.Employee] {
			matches[i].Days = append(matches[i].Days, row)
		}
	})
	for i := range matches {
		slices.Sort(matches[i].NearSpellings)
	}
	return matches, err
}
