package source_test

import (
	"strings"
	"testing"
)

func TestJoinedArchivesAreNotTakenForOne(t *testing.T) {
	first := zipOf("a.gpx", track)
	for name, c := range map[string]struct {
		content string
		want    []string
	}{
		"zips":               {first + zipOf("last.gpx", track), []string{"x cut-short", "x/last.gpx gpx"}},
		"zips of one size":   {first + first, []string{"x cut-short", "x/a.gpx gpx"}},
		"an empty zip last":  {first + zipOf(), []string{"x cut-short"}},
		"an empty zip first": {zipOf() + first, []string{"x cut-short", "x/a.gpx gpx"}},
		"a padded zip":       {first + strings.Repeat("\x00", 99), []string{"x/a.gpx gpx"}},
		"7z":                 {fixture("plain.7z") + fixture("lzma2.7z"), []string{"x cut-short", "x/E-2/a.gpx [E-2] gpx"}},
		"a padded 7z":        {fixture("plain.7z") + strings.Repeat("\x00", 99), []string{"x/E-2/a.gpx [E-2] gpx"}},
	} {
		t.Run(name, func(t *testing.T) {
			inFolderOf(t, "x", c.content)
			find(t, "x").expect(t, c.want...)
		})
	}
}

func TestDaysInOtherTextAreNotPassedOver(t *testing.T) {
	const points = `"1796729302":[41.7673,-72.6382],"1796729336":[41.7686,-72.6386],"1796729364":[41.7714,-72.637]`
	const day = `{"_id":"track:2026-12-08:E-1","type":"tracking","tracking":{` + points + `}}`
	for text, want := range map[string]string{
		"HTTP/1.1 200 OK\r\n\r\n" + day:                                    "x unsupported-format",
		"track:2026-12-08:E-1\t" + day:                                     "x unsupported-format",
		`1,"` + strings.ReplaceAll(day, `"`, `""`) + `"`:                   "x unsupported-format",
		"saved " + strings.ReplaceAll(day, `"`, `\"`):                      "x unsupported-format",
		strings.ReplaceAll(day, `"`, `'`):                                  "x unsupported-format",
		points[3:] + "," + points:                                          "x unsupported-format",
		`id "track:2026-12-08:E-1"` + strings.Repeat("\nwait", 3000) + day: "x unsupported-format",
		`synced "track:2026-12-08:E-1" at 1796729302`:                      "x other",
	} {
		inFolderOf(t, "x", text)
		find(t, "x").expect(t, want)
	}
}
