package hours

import (
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestHoursAreReadAsPeopleTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"Mon-Fri 07:00-12:00,12:45-18:00; Sat 08:00-13:00": "Mon-Fri 07:00-12:00,12:45-18:00; Sat 08:00-13:00",
		"monday – friday: 7:00 – 18:00;":                   "Mon-Fri 07:00-18:00",
		"Mon,Wed 08:00-12:00; Mon 11:00-13:00":             "Mon 08:00-13:00; Wed 08:00-12:00",
		"Sat-Mon 00:00-24:00":                              "Mon 00:00-24:00; Sat-Sun 00:00-24:00",
		"Sun-Thu 22:00-6:00":                               "Mon-Thu 22:00-06:00; Sun 22:00-06:00",
		"Fri 18:00-00:00":                                  "Fri 18:00-24:00",
		" Any ":                                            "any",
	} {
		if week, err := Parse(text); err != nil || week.String() != want {
			t.Errorf("%q is read as %q, %v", text, week, err)
		}
	}
	for text, says := range map[string]string{
		"": "give days", "07:00-18:00": "give days", "Mon-Fri": "give days", "Lun 07:00-18:00": "not a day",
		"Mon 07:00-25:00": "stretch of time", "Mon 07:00": "stretch of time", "Mon 07:00-12:00,Sat 08:00-13:00": "semicolon",
		"Mon 08:00-08:00": "whole day", "Mon-Fri 9:00-5:00": "24-hour clock",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%q gives %v, want %q", text, err, says)
		}
	}
}

func TestTheStartCountsAndTheEndDoesNot(t *testing.T) {
	week, _ := Parse("Sun 22:00-06:00")
	for at, want := range map[string]bool{
		"2026-03-01 21:59:59": false, "2026-03-01 22:00:00": true, "2026-03-02 05:59:59": true, "2026-03-02 06:00:00": false, "2026-03-01 05:00:00": false,
	} {
		if local, _ := time.Parse(time.DateTime, at); week.Includes(local.Unix()) != want {
			t.Errorf("%s: want %t", at, want)
		}
	}
}

// The database and the ledger hold the text.
func TestEveryWeekSurvivesItsText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var week Week
		for range rapid.IntRange(1, 8).Draw(t, "spans") {
			from := rapid.IntRange(0, weekMinutes/30).Draw(t, "from") * 30
			for minute := range rapid.IntRange(1, 100).Draw(t, "length") * 30 {
				week.set(from + minute)
			}
		}
		if read, err := Parse(week.String()); err != nil || read != week {
			t.Fatalf("%s is read as %s, %v", week, read, err)
		}
	})
}
