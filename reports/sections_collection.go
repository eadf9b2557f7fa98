package reports

import (
	"fmt"
	"slices"
	"strconv"

	"crumbs/model/outcome"
	"crumbs/model/retention"
)

// Of gives the policy that the group with that number had.
func (v *PolicyVersion) Of(group int) retention.Policy {
	if i := slices.IndexFunc(v.Groups, func(g retention.GroupPolicy) bool { return g.Number == group }); i >= 0 {
		return v.Groups[i].Over(v.Policy)
	}
	return v.Policy
}

// collectionSections has none where no rule and no group was in force.
func collectionSections(p *Period) []section {
	var rows [][]string
	anyRule := p.EmploymentDates
	for _, v := range p.Policies {
		anyRule = anyRule || len(v.Groups) > 0 || !v.CollectsLike(retention.Policy{})
		rows = append(rows, append([]string{moment(v.Since), "default"}, policyCells(v.Policy)...))
		for _, group := range v.Groups {
			rows = append(rows, append([]string{moment(v.Since), groupName(group.Number)}, policyCells(group.Over(v.Policy))...))
		}
	}
	if !anyRule {
		return nil
	}
	points := &p.Inputs.Points
	s := section{
		Title: "Rules of collection",
		Lead: "The rules below were in force" + either(p.EmploymentDates, ", and so were the roster's dates of employment", "") +
			". They kept " + counted(points.KeptOut(), "point|points") + " out; a point counts each time that an import meets it.",
		Facts: []fact{
			figure("Outside working hours", points[outcome.OffDuty]), figure("At home", points[outcome.AtHome]),
			figure("Not employed", points[outcome.NotEmployed]), figure("Removed from stored days", p.Balance.TrimmedPoints),
		},
		Tables: list(rows, func(row []string) []string { return row }, append([]string{"In force from", "For"}, policyHeads...)...),
	}
	return []section{s}
}

var policyHeads = []string{"Retention", "Working hours", "Home radius"}

func policyCells(p retention.Policy) []string {
	return []string{
		counted(int64(p.RetentionDays), "day|days"), p.Hours.String(),
		either(p.HomeRadiusM > 0, strconv.FormatFloat(p.HomeRadiusM, 'f', -1, 64)+" m", "none"),
	}
}

func groupName(number int) string { return "group " + strconv.Itoa(number) }

func groupsSection(groups []Group) section {
	t := table{Head: slices.Concat([]string{"Group"}, policyHeads, []string{"People", "Days", "Points"})}
	for _, group := range groups {
		figures := []string{"-", "-", "-"}
		if f := group.Figures; f != nil {
			figures = []string{number(f.People), number(f.Days), number(f.Points)}
		}
		t.Rows = append(t.Rows, slices.Concat([]string{strconv.Itoa(group.Number)}, policyCells(group.Policy), figures))
	}
	return section{
		Title:  "Groups with a policy of their own",
		Lead:   fmt.Sprintf("crumbs policy show gives their names. Figures are left out where fewer than %d people have stored days.", retention.MinPeople),
		Tables: []table{t},
	}
}
