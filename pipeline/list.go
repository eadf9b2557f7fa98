package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/phones"
	"crumbs/model/retention"
	"crumbs/pg"
)

// SilentAfterDays is the silence that status and the metrics count. A weekend is shorter.
const SilentAfterDays = 3

// silentDays counts the whole UTC dates between an employee's last day and today.
func silentDays(last day.Date, now time.Time) int {
	return max(0, int(day.DateOf(now, time.UTC)-last)-1)
}

// ListQuery narrows a list. The zero ListQuery asks for everyone.
type ListQuery struct {
	SilentFor    int // days
	KeepsExpired bool
}

// Listing is who has stored days, or a hold.
type Listing struct {
	Employees []ListedEmployee `json:"employees"`
	// UnnamedPhones counts those that keep expired days, and whose employee has no stored day.
	UnnamedPhones int `json:"unnamedPhones"`
}

// ListedEmployee is what is stored of one person.
type ListedEmployee struct {
	Employee string `json:"employee"`
	// OtherSpellings differ from it in letter case, and have days too.
	OtherSpellings []string `json:"otherSpellings,omitempty"`
	// FormerIDs are the person's by the roster, and have days or a hold too.
	FormerIDs []string `json:"formerIds,omitempty"`
	// Days are all that are stored. HeldDays and DaysAwaitingPurge of them have expired or were erased.
	Days              int64    `json:"days"`
	HeldDays          int64    `json:"daysHeld"`
	DaysAwaitingPurge int64    `json:"daysAwaitingPurge"`
	First             day.Date `json:"from,omitzero"`
	Last              day.Date `json:"to,omitzero"`
	// SilentDays is nil if all the days have expired or were erased.
	SilentDays *int `json:"silentDays"`
	// Holds are the numbers of those on this employee, and of those on everyone that cover one of the days.
	Holds  []int64       `json:"holds"`
	Phones []ListedPhone `json:"phones"`

	person   retention.Person
	lastLive day.Date
}

// ListedPhone is what a phone's latest export showed.
type ListedPhone struct {
	LastWrite    time.Time `json:"lastWriteAt"`
	KeepsExpired bool      `json:"keepsExpired"`
	phones.Counts
}

// employeeList gathers rows by person, hashing each spelling of an id once.
type employeeList struct {
	rules      *retention.Rules
	onEveryone []retention.NamedHold
	byPerson   map[retention.Person]*ListedEmployee
	bySpelling map[string]*ListedEmployee
}

// List reads ids and expiries, and no trail.
func List(ctx context.Context, db *pg.DB, query ListQuery) (Listing, error) {
	var inv Inventory
	holds, err := db.Holds(ctx)
	if err == nil {
		inv.Rules, err = db.Rules(ctx)
	}
	if err == nil {
		_, err = surveyPhones(ctx, db, &inv)
	}
	if err != nil {
		return Listing{}, err
	}
	list := employeeList{rules: inv.Rules, byPerson: map[retention.Person]*ListedEmployee{}, bySpelling: map[string]*ListedEmployee{}}
	list.onEveryone = slices.DeleteFunc(slices.Clone(holds), func(hold retention.NamedHold) bool { return !hold.Everyone })
	if err := db.EachRow(ctx, pg.Filter{}, list.addRow); err != nil {
		return Listing{}, err
	}
	for _, hold := range holds {
		if !hold.Everyone {
			held := list.employee(hold.Employee)
			held.Holds = append(held.Holds, hold.Number)
		}
	}
	current, err := db.Roster(inv.Rules).CurrentIDs(ctx, list.ids())
	if err != nil {
		return Listing{}, err
	}
	listing := Listing{Employees: []ListedEmployee{}}
	for _, check := range inv.phones {
		if owner := list.byPerson[check.Owner]; owner != nil {
			owner.Phones = append(owner.Phones, ListedPhone{check.LastWrite, check.KeepsExpired(), check.Counts})
		} else if check.KeepsExpired() {
			listing.UnnamedPhones++
		}
	}
	for _, former := range slices.Sorted(maps.Keys(current)) {
		list.join(former, current[former])
	}
	for _, e := range slices.SortedFunc(maps.Values(list.byPerson), func(a, b *ListedEmployee) int { return cmp.Compare(a.Employee, b.Employee) }) {
		if e.finish(inv.Rules.Now); query.takes(e) {
			listing.Employees = append(listing.Employees, *e)
		}
	}
	return listing, nil
}

func (l *employeeList) employee(id string) *ListedEmployee {
	person := l.rules.Key.Person(id)
	if l.byPerson[person] == nil {
		l.byPerson[person] = &ListedEmployee{Employee: id, Holds: []int64{}, Phones: []ListedPhone{}, person: person}
	}
	return l.byPerson[person]
}

func (l *employeeList) ids() (ids []string) {
	for _, e := range l.byPerson {
		ids = append(ids, e.Employee)
	}
	return ids
}

// join moves what is listed under a former id to the current one.
func (l *employeeList) join(formerID, currentID string) {
	former, e := l.employee(formerID), l.employee(currentID)
	delete(l.byPerson, former.person)
	e.FormerIDs = slices.Concat(e.FormerIDs, []string{former.Employee}, former.OtherSpellings)
	e.Days, e.HeldDays, e.DaysAwaitingPurge = e.Days+former.Days, e.HeldDays+former.HeldDays, e.DaysAwaitingPurge+former.DaysAwaitingPurge
	e.First = min(cmp.Or(e.First, former.First), cmp.Or(former.First, e.First))
	e.Last, e.lastLive = max(e.Last, former.Last), max(e.lastLive, former.lastLive)
	e.Holds, e.Phones = append(e.Holds, former.Holds...), append(e.Phones, former.Phones...)
}

func (l *employeeList) addRow(row pg.RowMeta) {
	id, date := row.ID.Employee, row.ID.Date
	e := l.bySpelling[id]
	if e == nil {
		if e = l.employee(id); e.Employee != id {
			e.OtherSpellings = append(e.OtherSpellings, id)
		}
		l.bySpelling[id] = e
	}
	e.Days, e.First, e.Last = e.Days+1, min(cmp.Or(e.First, date), date), max(e.Last, date)
	switch state := l.rules.JudgePerson(e.person, date, row.ExpiresAt); {
	case state.MustDestroy():
		e.DaysAwaitingPurge++
	case state.Expired || state.Erased:
		e.HeldDays++
	default:
		e.lastLive = max(e.lastLive, date)
	}
	for i := range l.onEveryone {
		if hold := &l.onEveryone[i]; hold.Spans(date) && !slices.Contains(e.Holds, hold.Number) {
			e.Holds = append(e.Holds, hold.Number)
		}
	}
}

func (e *ListedEmployee) finish(now time.Time) {
	slices.Sort(e.Holds)
	e.Holds = slices.Compact(e.Holds)
	slices.SortFunc(e.Phones, func(a, b ListedPhone) int { return b.LastWrite.Compare(a.LastWrite) })
	if e.lastLive != 0 {
		e.SilentDays = new(silentDays(e.lastLive, now))
	}
}

func (q ListQuery) takes(e *ListedEmployee) bool {
	return (q.SilentFor == 0 || e.SilentDays != nil && *e.SilentDays >= q.SilentFor) &&
		(!q.KeepsExpired || slices.ContainsFunc(e.Phones, func(p ListedPhone) bool { return p.KeepsExpired }))
}
