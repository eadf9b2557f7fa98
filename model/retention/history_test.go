package retention_test

import (
	"slices"
	"testing"
	"time"

	"crumbs/model/day"
	"crumbs/model/retention"
)

func TestHistoryOfPolicies(t *testing.T) {
	const date day.Date = 20_000
	on := func(days day.Date) time.Time { return (date + days).UTC() }
	rules := &retention.Rules{Now: on(50), Policy: retention.Policy{RetentionDays: 14}, History: []retention.PolicyPeriod{
		{Since: on(0), Days: 30}, {Since: on(10), Days: 3}, {Since: on(20), Days: 60}, {Since: on(40), Days: 14},
	}}
	for _, c := range []struct {
		since          day.Date
		then, shortest int
		cuts           []retention.Cut
	}{
		{-5, 30, 3, []retention.Cut{{At: on(10), From: 30, To: 3}}},
		{10, 3, 3, nil},
		{25, 60, 14, []retention.Cut{{At: on(40), From: 60, To: 14}}},
		{45, 14, 14, nil},
	} {
		at := on(c.since)
		if then, shortest, cuts := rules.DaysAt(at), rules.ShortestSince(at), rules.CutsSince(at); then != c.then || shortest != c.shortest || !slices.Equal(cuts, c.cuts) {
			t.Errorf("since day %d: %d days then, %d at least, cuts %v", c.since, then, shortest, cuts)
		}
	}
	for of, want := range map[day.Date]time.Time{
		date - 100: on(-40).Add(12 * time.Hour), // it had expired under every policy
		date:       on(40),                      // the last cut ended it
		date + 45:  on(59).Add(12 * time.Hour),
	} {
		if got := rules.LatestExpiry(of); !got.Equal(want) {
			t.Errorf("%v expires by %v, want %v", of, got, want)
		}
	}
}
