package pipeline

import (
	"context"

	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/reports"
)

func sumUpCollection(ctx context.Context, db *pg.DB) (c reports.Collection, err error) {
	err = db.Snapshot(ctx, func(view *pg.View) error {
		due, err := view.TrimsDue(ctx)
		if c.DaysAwaitingTrim = len(due); err != nil || len(view.Rules.GroupPolicies()) == 0 {
			return err
		}
		figures, err := countGroups(ctx, view)
		for _, policy := range view.Rules.GroupPolicies() {
			group := reports.Group{Number: policy.Number, Policy: policy.Over(view.Rules.Policy)}
			if counted := figures[policy.Number]; counted.People >= retention.MinPeople {
				group.Figures = &counted
			}
			c.Groups = append(c.Groups, group)
		}
		return err
	})
	return c, err
}

// countGroups gives the figures by the groups' numbers. Someone with several ids counts once.
func countGroups(ctx context.Context, view *pg.View) (map[int]reports.GroupFigures, error) {
	all, err := view.EmployeeTotals(ctx)
	if err != nil {
		return nil, err
	}
	figures, counted, roster := map[int]reports.GroupFigures{}, map[string]bool{}, view.Roster()
	for employee, totals := range all {
		entry, err := roster.Entry(ctx, employee)
		if err = pg.UnlessRosterDamaged(err); err != nil {
			return nil, err
		} else if entry == nil {
			continue
		}
		number := view.Rules.Group(entry.Group).Number
		group := figures[number]
		if !counted[entry.ID] {
			counted[entry.ID], group.People = true, group.People+1
		}
		group.Days, group.Points = group.Days+totals.Days, group.Points+totals.Points
		figures[number] = group
	}
	return figures, nil
}
