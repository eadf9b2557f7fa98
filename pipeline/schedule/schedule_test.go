package schedule

import (
	"slices"
	"strings"
	"testing"
	"time"

	"crumbs/model/zones"
)

func mustParse(t *testing.T, text string) Schedule {
	t.Helper()
	s, err := Parse(text, time.UTC)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return s
}

func TestChangesOfTheClockNeitherSkipNorDoubleARun(t *testing.T) {
	for _, c := range []struct {
		name, schedule, after string
		want                  []string
	}{
		{"a skipped time comes at the jump", "CRON_TZ=Europe/Berlin 30 2 * * *", "2027-03-27T12:00:00+01:00",
			[]string{"2027-03-28T03:00:00+02:00", "2027-03-29T02:30:00+02:00"}},
		{"several skipped times are one run", "CRON_TZ=Europe/Berlin 0,30 2,3 * * *", "2027-03-27T12:00:00+01:00",
			[]string{"2027-03-28T03:00:00+02:00", "2027-03-28T03:30:00+02:00"}},
		{"a repeated time comes once", "CRON_TZ=Europe/Berlin 30 2 * * *", "2027-10-30T12:00:00+02:00",
			[]string{"2027-10-31T02:30:00+02:00", "2027-11-01T02:30:00+01:00"}},
		{"a run that ends in the repeated hour", "CRON_TZ=Europe/Berlin 30 2 * * *", "2027-10-31T02:10:00+01:00",
			[]string{"2027-11-01T02:30:00+01:00"}},
		{"hourly runs follow real time", "TZ=europe/berlin 5 * * * *", "2027-10-31T01:30:00+02:00",
			[]string{"2027-10-31T02:05:00+02:00", "2027-10-31T02:05:00+01:00", "2027-10-31T03:05:00+01:00"}},
		{"midnight is skipped", "CRON_TZ=America/Sao_Paulo @daily", "2018-11-03T12:00:00-03:00",
			[]string{"2018-11-04T01:00:00-02:00", "2018-11-05T00:00:00-02:00"}},
		{"an interval", "@every 90m", "2027-01-01T00:00:00Z", []string{"2027-01-01T01:30:00Z"}},
		{"a leap day", "0 0 29 2 *", "2025-01-01T00:00:00Z", []string{"2028-02-29T00:00:00Z"}},
	} {
		s := mustParse(t, c.schedule)
		at, err := time.Parse(time.RFC3339, c.after)
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for range c.want {
			at = s.Next(at)
			got = append(got, at.Format(time.RFC3339))
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", c.name, got, c.want)
		}
	}
}

func TestANightlyScheduleRunsOnceOnEveryDate(t *testing.T) {
	for _, name := range []string{"Europe/Berlin", "America/Chicago", "America/Santiago", "Australia/Lord_Howe", "Africa/Cairo", "Asia/Kathmandu"} {
		zone, err := zones.Load(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, times := range []string{"0 0 * * *", "30 1 * * *", "15 2 * * *", "30 23 * * *"} {
			s := mustParse(t, "CRON_TZ="+name+" "+times)
			at := time.Date(2026, 12, 31, 23, 59, 0, 0, zone)
			for date := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC); date.Year() < 2042; date = date.AddDate(0, 0, 1) {
				if at = s.Next(at); at.Format(time.DateOnly) != date.Format(time.DateOnly) {
					t.Fatalf("%s %s: the run of %s is at %s", name, times, date.Format(time.DateOnly), at)
				}
			}
		}
	}
}

func TestBadSchedulesAreRefused(t *testing.T) {
	for _, text := range []string{
		"", " ", "TZ=UTC", "CRON_TZ=UTC TZ=UTC", "CRON_TZ=Nowhere 0 0 * * *", "0 0 30 2 *", "61 * * * *", "* * * *", "0 30 2 * * *",
		"nightly", "@every", "@every 0s", "@every -1h",
	} {
		if _, err := Parse(text, time.UTC); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestWeekdaySevenIsSunday(t *testing.T) {
	for field, want := range map[string]string{
		"7": "Sun Sun Sun", "0,7": "Sun Sun Sun", "6-7": "Sat Sun Sat", "Fri-7": "Fri Sat Sun", "3-7/2": "Wed Fri Sun", "4-7/2": "Thu Sat Thu", "7-7,2": "Tue Sun Tue",
	} {
		s, at := mustParse(t, "0 0 * * "+field), time.Date(2027, 1, 4, 12, 0, 0, 0, time.UTC)
		var got []string
		for range 3 {
			at = s.Next(at)
			got = append(got, at.Format("Mon"))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s: got %v, want %s", field, got, want)
		}
	}
}

func TestTheHostsZoneHasOurRules(t *testing.T) {
	want, _ := zones.Load("America/Vancouver")
	for _, name := range []string{"America/Vancouver", ":America/Vancouver", ":/usr/share/zoneinfo/America/Vancouver"} {
		if t.Setenv("TZ", name); HostZone() != want {
			t.Errorf("%s: got %v", name, HostZone())
		}
	}
}
