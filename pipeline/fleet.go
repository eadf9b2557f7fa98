package pipeline

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Fleet counts the employees with a live day, and their phones.
type Fleet struct {
	Employees int64 `json:"employees"`
	// PhonesSilent are the Employees who have been silent for SilentAfterDays or more.
	PhonesSilent      int64 `json:"phonesSilent"`
	PhonesKeepExpired int64 `json:"phonesKeepExpired"`
}

// countFleet looks back only as far as phones keep days, so that a longer
// retention does not make the status slow.
func countFleet(ctx context.Context, db *pg.DB, rules *retention.Rules) (Fleet, error) {
	bySpelling, err := db.LastDates(ctx, day.DateOf(rules.Now, time.UTC)-retention.PhoneDays, rules.Now)
	if err != nil {
		return Fleet{}, err
	}
	current, err := db.Roster(rules).CurrentIDs(ctx, slices.Collect(maps.Keys(bySpelling)))
	byPerson := make(map[string]day.Date, len(bySpelling))
	for id, date := range bySpelling {
		if len(rules.Erasures) > 0 { // spares thousands of keyed hashes
			if _, erased := rules.ErasedSince(rules.Key.Person(id), date); erased {
				continue
			}
		}
		person := day.Fold(cmp.Or(current[id], id))
		byPerson[person] = max(byPerson[person], date)
	}
	fleet := Fleet{Employees: int64(len(byPerson))}
	for _, last := range byPerson {
		if silentDays(last, rules.Now) >= SilentAfterDays {
			fleet.PhonesSilent++
		}
	}
	return fleet, err
}
