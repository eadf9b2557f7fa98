package trim

import (
	"cmp"
	"context"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Survey is what is left of forbidden points, and that no hold keeps.
type Survey struct {
	// Holdings count the ReleasedDays, and the dates whose partitions await their rewrite.
	retention.Holdings
	// ReleasedDays still have the points that a hold once kept.
	ReleasedDays int64

	released map[day.Date][]pg.TrimDue
}

// TakeSurvey changes nothing. The rules need not be the stored ones.
func TakeSurvey(ctx context.Context, db *pg.DB, rules *retention.Rules) (Survey, error) {
	s := Survey{released: map[day.Date][]pg.TrimDue{}}
	days, err := db.TrimsDue(ctx)
	if err != nil {
		return s, err
	}
	for due, noted := range days {
		if state := rules.JudgePerson(due.Person, due.Date, retention.Earlier(noted, rules.Now)); !state.Held {
			s.released[due.Date], s.ReleasedDays = append(s.released[due.Date], due), s.ReleasedDays+1
			s.Count(rules, retention.State{Due: retention.Later(state.Due, noted)}, 1)
		}
	}
	dates, err := db.TrimmedDates(ctx)
	for _, since := range dates {
		s.Count(rules, retention.State{Due: since}, 1)
	}
	return s, err
}

// Purge trims the days that a hold once kept, and gives the number of those that
// changed. The table's purge, which follows, destroys the bytes.
func Purge(ctx context.Context, db *pg.DB) (days int64, err error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return 0, err
	}
	survey, err := TakeSurvey(ctx, db, rules)
	for date, due := range survey.released {
		counts, failure := Days(ctx, db, date, due)
		if err = cmp.Or(err, failure); failure == nil {
			days += counts.Days
		}
	}
	return days, err
}
