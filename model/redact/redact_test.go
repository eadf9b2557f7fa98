package redact_test

import (
	"testing"

	"crumbs/model/redact"
)

func TestPrintableHidesEmailsAndPlacesButNotIDsOrDates(t *testing.T) {
	for name, want := range map[string]string{
		"in/a.b@example.com/x.gpx":     "in/[email]/x.gpx",
		"41.87_-87.62.gpx":             "[place].gpx",
		"track.41.8781.-87.6298.gpx":   "track.[place].gpx",
		"lat 48,1234 lon 11,5678.gpx":  "lat [place].gpx",
		"north_48.12345.gpx":           "north[place].gpx",
		"track:2026-12-14:12.345":      "track:2026-12-14:12.345",
		"E-4412/14.12.2026/2026.5.gpx": "E-4412/14.12.2026/2026.5.gpx",
		"a\x1b[2Jb\n":                  "a?[2Jb?",
	} {
		if got := redact.Printable(name); got != want {
			t.Errorf("%q became %q", name, got)
		}
	}
}
