package zones

import (
	"strings"
	"testing"
	"time"
)

func TestEveryIANANameLoadsInAnyCase(t *testing.T) {
	for _, file := range rules().File {
		if name := file.Name; name != "EST" && name != "MST" && name != "Factory" {
			lower, err := Load(strings.ToLower(name))
			if upper, _ := Load(strings.ToUpper(name)); err != nil || lower.String() != name || upper != lower {
				t.Errorf("%s: got %v and %v, %v", name, lower, upper, err)
			}
		}
	}
}

func TestNamesAsPeopleTypeThem(t *testing.T) {
	if zone, err := Load(" america/new york "); err != nil || zone.String() != "America/New_York" {
		t.Errorf("got %v, %v", zone, err)
	}
	if zone, err := Load("utc"); zone != time.UTC {
		t.Errorf("got %v, %v", zone, err)
	}
}

func TestNamesOfNoOneZoneAreRefused(t *testing.T) {
	for _, name := range []string{"", "Local", "local", "localtime", "EST", "CST", "UTC+2", "America", "Mars/Olympus", "../UTC", "jo@example.com"} {
		if zone, err := Load(name); err == nil || strings.Contains(err.Error(), "example.com") {
			t.Errorf("Load(%q) = %v, %v", name, zone, err)
		}
	}
}

func TestWindowsNames(t *testing.T) {
	for name, want := range map[string]string{
		"Central Standard Time":                  "America/Chicago",
		" w. europe  standard time":              "Europe/Berlin",
		"GMT Standard Time":                      "Europe/London",
		"US Mountain Standard Time":              "America/Phoenix",
		"(UTC-06:00) Central Time (US & Canada)": "America/Chicago",
		"Eastern Time (US & Canada)":             "America/New_York",
	} {
		if zone, err := Load(name); err != nil || zone.String() != want {
			t.Errorf("%s: got %v, %v", name, zone, err)
		}
	}
	for line := range strings.Lines(windowsNames) {
		for _, name := range strings.Split(line, "\t")[1:] {
			if _, err := Load(name); err != nil {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestRulesAreThoseOf2026OrLater(t *testing.T) {
	if version := RulesVersion(); version < "2026f" {
		t.Errorf("the rules are those of %q", version)
	}
	for name, want := range map[string]string{"America/Vancouver": "00:30", "America/Edmonton": "01:30", "Africa/Casablanca": "07:30"} {
		zone, err := Load(name)
		if err != nil {
			t.Fatal(err)
		}
		if got := time.Date(2027, 1, 2, 7, 30, 0, 0, time.UTC).In(zone).Format("15:04"); got != want {
			t.Errorf("%s shows %s, want %s", name, got, want)
		}
	}
}
