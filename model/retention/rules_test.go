package retention_test

import (
	"testing"
	"time"
	_ "time/tzdata"

	"crumbs/model/day"
	"crumbs/model/retention"
)

var (
	now   = time.Date(2026, 12, 14, 12, 0, 0, 0, time.UTC)
	today = day.DateOf(now, time.UTC)
)

func TestADayExpiresAtItsSecond(t *testing.T) {
	rules := retention.Rules{Now: now, Policy: retention.Default()}
	id := day.ID{Date: today - 30, Employee: "E-1"}
	if rules.Judge(id, now.Add(time.Second)).MustDestroy() || !rules.Judge(id, now).MustDestroy() {
		t.Error("expiry is not expiresAt <= now")
	}
}

func TestAHoldCoversItsPersonInAnyCaseAndItsDatesOnly(t *testing.T) {
	rules := retention.Rules{Now: now, Policy: retention.Default()}
	rules.Holds = []retention.Hold{{Number: 1, Person: rules.Key.Person("É-1"), From: today - 50, To: today - 40}}
	for id, held := range map[day.ID]bool{
		{Date: today - 50, Employee: "é-1"}: true, {Date: today - 40, Employee: "É-1"}: true,
		{Date: today - 51, Employee: "É-1"}: false, {Date: today - 39, Employee: "É-1"}: false, {Date: today - 45, Employee: "É-2"}: false,
	} {
		if got := rules.Judge(id, now.Add(-time.Hour)); got.Held != held || got.MustDestroy() == held {
			t.Errorf("%v: %+v", id, got)
		}
	}
}

func TestADayIsNotLateForTheTimeThatItHadToBeKept(t *testing.T) {
	longAgo := now.AddDate(0, 0, -20)
	id := day.ID{Date: today - 50, Employee: "E-1"}
	held := &retention.Rules{Now: now, Policy: retention.Default(), Holds: []retention.Hold{{Number: 1, Everyone: true, To: retention.OpenTo}}}
	for name, c := range map[string]struct {
		rules *retention.Rules
		want  retention.Standing
	}{
		"forgotten": {&retention.Rules{Now: now, Policy: retention.Default()}, retention.Standing{Overdue: 1, OverdueSince: longAgo.Add(25 * time.Hour)}},
		"held":      {held, retention.Standing{Held: 1}},
		"released":  {held.Releasing([]int64{1}), retention.Standing{Awaiting: 1}},
	} {
		var got retention.Standing
		if got.Count(c.rules, c.rules.Judge(id, longAgo), 1); got != c.want {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestADayIsLateFromTheCutThatEndedIt(t *testing.T) {
	rules := &retention.Rules{Now: now, Policy: retention.Default(), ShortenedAt: now.Add(-time.Hour)}
	for cutAt, want := range map[time.Time]bool{{}: true, now.Add(-48 * time.Hour): true, rules.ShortenedAt: false} {
		state := rules.Judge(day.ID{Date: today - 50, Employee: "E-1"}, rules.ExpiredAt(now.AddDate(0, 0, -20), cutAt))
		if !state.MustDestroy() || rules.IsOverdue(state) != want {
			t.Errorf("cut at %v: got %+v", cutAt, state)
		}
	}
}

func TestReleasingAHoldMakesTheErasureBehindItDue(t *testing.T) {
	rules := &retention.Rules{Now: now}
	person := rules.Key.Person("E-1")
	rules.Holds = []retention.Hold{{Number: 1, Person: person, To: retention.OpenTo}}
	rules.Erasures = map[retention.Person]retention.Erasure{person: {At: now, Through: today, HeldDays: new(int64(1))}}
	id, live := day.ID{Date: today, Employee: "e-1"}, now.Add(time.Hour)
	after := rules.Releasing([]int64{1})
	if rules.Judge(id, live).MustDestroy() || rules.ErasureUnsettled() || !after.Judge(id, live).MustDestroy() || !after.ErasureDueOn(today) {
		t.Errorf("before: %+v, after: %+v", rules.Judge(id, live), after.Judge(id, live))
	}
}

func TestResealingEqualsSealingAfresh(t *testing.T) {
	key := retention.Key{1}
	row := day.Row{Document: day.Document{ID: day.ID{Date: today, Employee: "E-1"}, ExpiresAt: 100}}
	before := key.Seal(&row)
	row.ExpiresAt, row.Basis = 50, "3 UTC"
	if after := key.Seal(&row); after == before || key.Reseal(before, row.ID, day.Expiry{At: 100}, day.Expiry{At: 50, Basis: "3 UTC"}) != after {
		t.Error("the seal does not follow the expiry")
	}
}
