package day_test

import (
	"strings"
	"testing"
	"time"

	"crumbs/model/day"
)

func TestExpiryIsTheFirstInstantOfTheLocalDate(t *testing.T) {
	for _, c := range []struct{ name, zone, day, want string }{
		{"plain", "America/New_York", "2026-12-01", "2026-12-31T05:00:00Z"},
		{"clocks go forward in between", "Europe/Berlin", "2026-03-10", "2026-04-08T22:00:00Z"},
		{"clocks go back in between", "Europe/Berlin", "2026-10-10", "2026-11-08T23:00:00Z"},
		{"midnight is skipped", "America/Santiago", "2026-08-07", "2026-09-06T04:00:00Z"},
		{"midnight comes twice", "America/Havana", "2026-10-02", "2026-11-01T04:00:00Z"},
		{"the last hour comes twice", "America/Santiago", "2026-03-06", "2026-04-05T04:00:00Z"},
		{"the whole date is skipped", "Pacific/Apia", "2011-11-30", "2011-12-30T10:00:00Z"},
		{"furthest ahead", "Pacific/Kiritimati", "2026-12-01", "2026-12-30T10:00:00Z"},
	} {
		if got := date(c.day).Expiry(30, must(time.LoadLocation(c.zone))); got != instant(c.want) {
			t.Errorf("%s: got %s, want %s", c.name, time.Unix(got, 0).UTC(), c.want)
		}
	}
}

func TestStartIsWhereTheDateChanges(t *testing.T) {
	for _, name := range []string{"UTC", "America/Santiago", "America/Havana", "Asia/Beirut", "Australia/Lord_Howe", "Pacific/Auckland", "Etc/GMT+12"} {
		zone := must(time.LoadLocation(name))
		for d := date("2024-01-01"); d < date("2041-01-01"); d++ {
			start := time.Unix(d.Start(zone), 0)
			if day.DateOf(start, zone) != d || day.DateOf(start.Add(-time.Second), zone) != d-1 {
				t.Fatalf("%s in %s does not start at %s", d, name, start.UTC())
			}
			if start.Unix() < d.EarliestExpiry(0) || start.Unix() > d.LatestExpiry(0) {
				t.Fatalf("%s in %s starts outside the bounds for all zones", d, name)
			}
		}
	}
}

func TestIDs(t *testing.T) {
	if id, ok := day.ParseID("track:2026-12-14:ops/west 7"); !ok || id != (day.ID{Date: monday, Employee: "ops/west 7"}) {
		t.Errorf("got %v, %t", id, ok)
	}
	for _, text := range []string{"", "track:2026-12-14", "track:2026-02-30:E", "track:2026-2-3:E", "user:2026-12-14:E"} {
		if _, ok := day.ParseID(text); ok {
			t.Errorf("%q parsed", text)
		}
	}
	for _, text := range []string{"", " ", "a:b", "a@example.com", "a\x00", "\xff", strings.Repeat("x", 257)} {
		if day.CheckEmployee(text) == nil {
			t.Errorf("%q passed as an employee id", text)
		}
	}
	if day.Fold("É-Straße") != day.Fold(" e\u0301-STRASSE ") {
		t.Error("spelling tells two ids apart")
	}
}
