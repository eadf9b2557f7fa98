package main

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"crumbs/model/day"
	"crumbs/pipeline/sample"
)

// merges fills one day by many imports, and weighs the room that its old versions take.
func (b *bench) merges() {
	const most, pointsEach = 5, 4
	imports := b.sized(day.MaxPoints / pointsEach)
	whole := sample.Day(seed, day.ID{Date: b.daysAgo(1), Employee: employee(0)}, imports*pointsEach, b.zone)
	importing := func(points []day.Point) timing {
		doc, path := whole, filepath.Join(b.scratch, "part.json")
		doc.Points = points
		b.check(writeFile(path, func(w io.Writer) error { return sample.WriteJSONLines(w, slices.Values([]day.Document{doc})) }))
		return b.run(b.crumbs("import", path))
	}
	size := func() (bytes int64) {
		b.expect(trackingTable, contents{1, len(whole.Points)})
		b.query("SELECT pg_total_relation_size(tableoid) FROM "+trackingTable, &bytes)
		return bytes
	}
	b.emptyDatabase()
	importing(whole.Points)
	live := size()

	b.emptyDatabase()
	t := median(imports, func(i int) timing {
		if i == 1 { // as on a private server that each command starts and stops
			var partition string
			b.query("SELECT tableoid::regclass FROM "+trackingTable, &partition)
			b.run(b.sql("ALTER TABLE " + partition + " SET (autovacuum_enabled = off, toast.autovacuum_enabled = off)"))
		}
		return importing(whole.Points[i*pointsEach:][:pointsEach])
	})
	grown := size()
	b.row(fmt.Sprintf("one of %d imports into one day, with no autovacuum (median)", imports), t, verdict{
		fmt.Sprintf("its partition ends at %.1fx the %d kB of a single import", float64(grown)/float64(live), live/1000),
		fmt.Sprintf("within %dx", most), grown <= most*live,
	})
}
