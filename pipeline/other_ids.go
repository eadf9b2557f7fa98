package pipeline

import (
	"context"

	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/table"
)

// noteOtherIDs counts against an erasure the days that it would have taken, had the roster
// known all of the person's ids. Only a new erasure destroys them, since HR's file may be wrong.
func noteOtherIDs(ctx context.Context, db *pg.DB, rules *retention.Rules, holdings *retention.Holdings) error {
	return db.Snapshot(ctx, func(view *pg.View) error {
		whole, err := view.WholeRoster(ctx)
		var people [][]string
		for _, entry := range whole.Entries {
			if ids := entry.IDs(); len(ids) > 1 && rules.ErasedInPart(ids) {
				people = append(people, ids)
			}
		}
		if err != nil || len(people) == 0 {
			return err
		}
		matches, err := table.FindPeople(ctx, view, pg.Filter{}, people...)
		for i, match := range matches {
			for _, person := range rules.Key.People(people[i]) {
				erasure, erased := rules.Erasures[person]
				for _, row := range match.Days {
					if erased && row.ID.Date <= erasure.Through && !table.Judge(rules, row).Erased {
						holdings.Note(person, retention.Remains{Unknown: 1})
					}
				}
			}
		}
		return err
	})
}
