package table

import (
	"context"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Survey is what the table has that must go. Making one changes nothing.
type Survey struct {
	// Holdings count the days that await their purge or are overdue, and no others.
	retention.Holdings
	ExpiredDays, ErasedDays int64
	// LockedDates were passed over, because another session had locked them.
	LockedDates []day.Date

	*handEdits
	onlyErased bool // has a purge keep the days that have only expired

	dueOn map[day.Date]int64
	// spellings are the ids under which erased days are stored, each with its last date.
	spellings map[string]day.Date
}

// TakeSurvey judges the table by rules that need not be the stored ones, which
// lets a command preview a change to them. Unless skipLocked is set, it waits for locks.
func TakeSurvey(ctx context.Context, rows pg.Lister, rules *retention.Rules, skipLocked bool) (*Survey, error) {
	return takeSurvey(ctx, rows, rules, skipLocked, nil)
}

func takeSurvey(ctx context.Context, rows pg.Lister, rules *retention.Rules, skipLocked bool, whole func(day.Date) bool) (*Survey, error) {
	s := &Survey{dueOn: map[day.Date]int64{}, spellings: map[string]day.Date{}}
	how := scanOptions{whole: whole}
	if skipLocked {
		how.onBusy = func(date day.Date) { s.LockedDates = append(s.LockedDates, date) }
	}
	var err error
	s.handEdits, err = eachEnded(ctx, rows, rules, how, func(row pg.RowMeta, state retention.State) { s.add(rules, row.ID, state) })
	for person, erasure := range rules.Erasures {
		found := s.Erased[person]
		switch {
		case erasure.Due && found.Left == 0, erasure.HeldDays == nil && len(s.LockedDates) > 0:
			// Until a purge has finished, there may be bytes that no query can see.
			s.Note(person, retention.Remains{Unknown: 1})
		case !erasure.Due && erasure.HeldDays != nil:
			s.Note(person, retention.Remains{Held: max(0, *erasure.HeldDays-found.Held)})
		}
	}
	return s, err
}

func (s *Survey) add(rules *retention.Rules, id day.ID, state retention.State) {
	if state.Erased {
		s.Note(rules.Key.Person(id.Employee), state.Remains(1))
		s.spellings[id.Employee] = max(s.spellings[id.Employee], id.Date)
	}
	if !state.MustDestroy() {
		return
	}
	s.Count(rules, state, 1)
	if s.dueOn[id.Date]++; state.Erased {
		s.ErasedDays++
	} else {
		s.ExpiredDays++
	}
}
