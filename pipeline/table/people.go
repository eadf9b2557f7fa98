package table

import (
	"context"
	"slices"

	"crumbs/model/day"
	"crumbs/pg"
)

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
