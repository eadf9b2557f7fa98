package main

import (
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"crumbs/model/day"
	"crumbs/pipeline/sample"
)

func (b *bench) onServer() {
	b.emptyDatabase()
	b.shortCommands("on a running server", 50*time.Millisecond, contents{})
}

// inLargeFleet gives the others days of one point, which are quick to store. The
// short commands read none of their documents.
func (b *bench) inLargeFleet() {
	first, end := b.month().employees, b.sized(5000)
	others := b.generate(fmt.Sprintf("json-%d-%d-sparse", first, end), func(dir string) (contents, error) {
		days := (end - first) * liveDays
		return contents{days, days}, writeFile(filepath.Join(dir, "export.jsonl"), func(w io.Writer) error {
			return sample.WriteJSONLines(w, func(yield func(day.Document) bool) {
				for i := range days {
					id := day.ID{Date: b.daysAgo(i % liveDays), Employee: employee(first + i/liveDays)}
					if !yield(sample.Day(seed, id, 1, b.zone)) {
						return
					}
				}
			})
		})
	})
	b.emptyDatabase()
	b.run(b.importing(others))
	b.shortCommands(fmt.Sprintf("on a running server with %d people", end), 50*time.Millisecond, others.want)
}

func (b *bench) onPrivate() {
	b.privateDatabase()
	b.shortCommands("on the private server, started and stopped", 500*time.Millisecond, contents{})
}

func (b *bench) shortCommands(where string, limit time.Duration, others contents) {
	stored, track := b.phones(b.month()), b.tracks(1, 1, 3600)
	b.run(b.importing(stored))
	b.run(b.crumbs("purge")) // status expects one
	runs := 3 * b.repeats
	measure := func(work string, run func(int) timing) {
		t := median(runs, run)
		b.row(fmt.Sprintf("%s, %s (median of %d)", work, where, runs), t, verdict{target: seconds(limit), met: t.wall <= limit})
	}
	measure("`get --last 7`", func(int) timing { return b.timeGet() })
	want := stored.want.plus(others)
	measure("`import` of an hour of GPX", func(i int) timing {
		want = want.plus(track.want)
		return b.timed(b.crumbs("import", track.dir, "--timezone", zoneName, "--employee", fmt.Sprint("NEW-", i)))
	})
	b.expect(trackingTable, want)
	for _, args := range []string{"status", "purge", "hold list"} {
		measure("`"+args+"`", func(int) timing { return b.timed(b.crumbs(strings.Fields(args)...)) })
	}
}

func (b *bench) timeGet() timing {
	t := b.timed(b.crumbs("get", employee(0), "--last", "7", "--timezone", zoneName))
	b.expectCount("days from get", strings.Count(t.stdout, "\n"), 7)
	b.expectCount("points from get", len(pointKey.FindAllStringIndex(t.stdout, -1)), 7*pointsPerDay)
	return t
}

var pointKey = regexp.MustCompile(`"\d+": ?\[`)
