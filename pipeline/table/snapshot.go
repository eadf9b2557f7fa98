package table

import (
	"context"
	"slices"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Snapshot is the table as of one moment.
type Snapshot struct {
	Rules  *retention.Rules
	Table  retention.TableCounts
	Server retention.ServerInfo
}

// TakeSnapshot reads no document.
func TakeSnapshot(ctx context.Context, view *pg.View) (s Snapshot, err error) {
	s.Rules = view.Rules
	if s.Table, err = count(ctx, view); err == nil {
		s.Server, err = view.Server(ctx)
	}
	return s, err
}

func count(ctx context.Context, view *pg.View) (counts retention.TableCounts, err error) {
	rules := view.Rules
	// Twice the ids that are needed, as some may be one person in another letter case.
	err = view.EachTable(ctx, 2*retention.MinPeople, func(totals pg.DateTotals) {
		counts.Live += totals.Live
		counts.Held += totals.Days - totals.Live
		counts.Points += totals.Points
		counts.Capped += totals.Capped
		counts.Seal ^= totals.Seal
		counts.Dates = append(counts.Dates, dateCounts(rules, totals))
	})
	if err != nil {
		return counts, err
	}
	slices.SortFunc(counts.Dates, func(a, b retention.DateCounts) int { return int(a.Date - b.Date) })
	// These days were counted above as live or as held.
	_, err = eachEnded(ctx, view, rules, scanOptions{}, func(row pg.RowMeta, state retention.State) {
		if counts.Count(rules, state, 1); !row.ExpiresAt.After(rules.Now) {
			counts.Held--
		} else {
			counts.Live--
		}
	})
	return counts, err
}

func dateCounts(rules *retention.Rules, totals pg.DateTotals) retention.DateCounts {
	counted := retention.DateCounts{Days: totals.Days}
	for _, text := range totals.SomeIDs {
		id, _ := day.ParseID(text)
		counted.Date = id.Date
		if person := rules.Key.Person(id.Employee); !slices.Contains(counted.People, person) {
			counted.People = append(counted.People, person)
		}
	}
	return counted
}
