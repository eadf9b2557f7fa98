package main

import (
	"fmt"
	"regexp"
	"strings"
)

// shortRuns is how often a short command is timed.
func (b *bench) shortRuns() int { return 3 * b.repeats }

// shortCommands needs the first employee's month stored, and adds a day for each run.
func (b *bench) shortCommands(report func(work string, t timing)) {
	track, rows := b.tracks(1, 1, 3600), b.countRows(trackingTable)
	b.run(b.crumbs("purge")) // status expects one
	measure := func(work string, run func(int) timing) {
		if t := median(b.shortRuns(), run); b.err == nil {
			report(work, t)
		}
	}
	measure("`get --last 7`", func(int) timing { return b.timeGet() })
	measure("`import` of an hour of GPX", func(i int) timing {
		return b.timed(b.crumbs("import", track.dir, "--timezone", zoneName, "--employee", fmt.Sprint("NEW-", i)))
	})
	b.expectRows(trackingTable, rows+b.shortRuns())
	b.expect(trackingTable+" WHERE id LIKE '%:NEW-%'", contents{b.shortRuns(), b.shortRuns() * track.want.Points})
	measure("`status`", func(int) timing { return b.timed(b.crumbs("status")) })
	measure("`purge` with nothing due", func(int) timing { return b.timed(b.crumbs("purge")) })
	measure("`hold list`", func(int) timing { return b.timed(b.crumbs("hold", "list")) })
}

func (b *bench) timeGet() timing {
	t := b.timed(b.crumbs("get", employee(0), "--last", "7", "--timezone", zoneName))
	b.expectCount("days from get", strings.Count(t.stdout, "\n"), 7)
	b.expectCount("points from get", len(pointKey.FindAllStringIndex(t.stdout, -1)), 7*pointsPerDay)
	return t
}

var pointKey = regexp.MustCompile(`"\d+": ?\[`)
