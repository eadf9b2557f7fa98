package pipeline

import (
	"context"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/stored"
	"crumbs/pipeline/table"
)

// Query asks for one employee's days: one Day, All, a range, or else the Last few.
type Query struct {
	Employee    string
	Day         *day.Date
	From, To    *day.Date // either may be nil
	All         bool
	Last        int
	Zone        *time.Location // whose today Last counts back from; may be nil
	IncludeHeld bool
}

func (q *Query) covers(date day.Date, now time.Time) bool {
	switch {
	case q.All:
		return true
	case q.Day != nil:
		return date == *q.Day
	case q.From != nil || q.To != nil:
		return (q.From == nil || *q.From <= date) && (q.To == nil || date <= *q.To)
	case q.Zone != nil:
		age := int(day.DateOf(now, q.Zone) - date)
		return age >= 0 && age < q.Last
	}
	// Zones that are ahead of UTC may be on the next date.
	age := int(day.DateOf(now, time.UTC) - date)
	return age >= -1 && age < q.Last
}

// Found counts the days that a query matched.
type Found struct {
	Shown      int
	HiddenHeld int // expired or erased days that IncludeHeld would show
	// Edited are the ids of days that are not shown, because they were changed by hand.
	Edited []string
	// OtherSpellings are the person's other ids and spellings that have days, which an access
	// request must not miss. Only a query for All, or one that found nothing, looks for them.
	OtherSpellings []string
}

// Get shows an employee's days, oldest first. The ledger notes the read before
// any of them is shown.
func Get(ctx context.Context, db *pg.DB, query Query, show func(*day.Row) error) (Found, error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return Found{}, err
	}
	ids, found, err := findDays(ctx, db, rules, query)
	if err != nil {
		return found, err
	}
	if query.All || found.Shown+found.HiddenHeld == 0 {
		if found.OtherSpellings, err = otherSpellings(ctx, db, rules, query.Employee); err != nil {
			return found, err
		}
	}
	reading := ledger.Access{Days: int64(len(ids)), All: query.All, IncludeHeld: query.IncludeHeld}
	if _, err := db.Record(ctx, ledger.Event{Kind: ledger.Read, About: oplog.Employees(query.Employee), Read: &reading}); err != nil {
		return found, err
	}
	err = db.Fetch(ctx, ids, func(row pg.StoredRow) error {
		// An edited day may have expired, whatever it says. Under a hold that does not matter.
		opened, err := stored.Open(&rules.Key, row)
		if err == nil || opened != nil && query.IncludeHeld && table.Judge(rules, row.RowMeta).Held {
			return show(opened)
		}
		found.Shown, found.Edited = found.Shown-1, append(found.Edited, redact.Printable(row.RawID))
		return nil
	})
	return found, err
}

func otherSpellings(ctx context.Context, db *pg.DB, rules *retention.Rules, employee string) (others []string, err error) {
	ids, err := db.Roster(rules).IDsOf(ctx, employee)
	if err != nil {
		return nil, err
	}
	match, err := table.Find(ctx, db, pg.Filter{}, ids...)
	for _, row := range match.Days {
		if row.ID.Employee != employee && !slices.Contains(others, row.ID.Employee) {
			others = append(others, row.ID.Employee)
		}
	}
	return append(others, match.NearSpellings...), err
}

func findDays(ctx context.Context, db *pg.DB, rules *retention.Rules, query Query) (shown []day.ID, found Found, err error) {
	dates, err := db.Dates(ctx)
	if err != nil {
		return nil, found, err
	}
	var ids []day.ID
	for _, date := range dates {
		if query.covers(date, rules.Now) {
			ids = append(ids, day.ID{Date: date, Employee: query.Employee})
		}
	}
	rows, err := db.List(ctx, ids)
	for _, row := range rows {
		switch state := rules.Judge(row.ID, row.ExpiresAt); {
		case state.MustDestroy():
		case (state.Expired || state.Erased) && !query.IncludeHeld:
			found.HiddenHeld++
		default:
			shown = append(shown, row.ID)
		}
	}
	found.Shown = len(shown)
	return shown, found, err
}
