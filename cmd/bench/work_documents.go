package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"time"

	"github.com/ncruces/go-sqlite3"

	"crumbs/importers/cblite"
	"crumbs/model/day"
)

// month is 2,700 documents.
func (b *bench) month() fleet { return fleet{b.sized(90), liveDays} }

func (b *bench) documents() {
	f := b.month()
	var peer, best timing
	if b.peers {
		peer, best = b.bareCopy(f, 1, "default"), b.bareCopy(f, 2, "lz4")
	}
	first := func(format string, in input) {
		ours := b.firstImport(in)
		b.row(fmt.Sprintf("%d device documents of %d points, as %s (%s)", in.want.Rows, pointsPerDay, format, megabytes(in.bytes)),
			ours, faster(ours, peer, "one `\\copy`", 2), within(ours, best, "two at once with lz4", 1.1))
	}
	first("`.cblite2`", b.phones(f))
	first("JSON Lines", b.jsonLines(f))
}

// bareCopy loads finished rows, with that many psqls side by side.
func (b *bench) bareCopy(f fleet, copies int, compression string) timing {
	file := func(dir string, i int) string { return filepath.Join(dir, fmt.Sprint(i, ".tsv")) }
	in := b.generate(fmt.Sprintf("rows-%s-in-%d", f, copies), func(dir string) (_ contents, err error) {
		for i := range copies {
			err = errors.Join(err, writeFile(file(dir, i), func(w io.Writer) error {
				for doc := range b.daysOf(i*f.employees/copies, (i+1)*f.employees/copies, f.days) {
					fmt.Fprintf(w, "%s\t%s\t%s\n", doc.ID, doc.AppendJSON(nil), time.Unix(doc.ExpiresAt, 0).Format(time.RFC3339))
				}
				return nil // writeFile reports a failed write
			}))
		}
		return f.contents(), err
	})
	t := median(b.repeats, func(int) timing {
		b.emptyDatabase()
		b.run(b.sql("CREATE TABLE public.plain "+plainColumns, "ALTER TABLE plain ALTER doc SET COMPRESSION "+compression))
		var loads []command
		for i := range copies {
			loads = append(loads, b.sql(copyFrom("plain", file(in.dir, i))))
		}
		t := b.timed(loads...)
		b.expect("plain", in.want)
		return t
	})
	b.row(fmt.Sprintf("peer: `\\copy` of %d finished rows, %d at once, with %s compression", in.want.Rows, copies, compression), t)
	b.note("A bare copy is a psql with `\\copy plain FROM FILE`, into an existing, empty table `%s`.", plainColumns)
	return t
}

func (b *bench) again() {
	repeat := func(format string, in input) {
		first := b.firstImport(in)
		b.emptyDatabase()
		b.run(b.importing(in))
		ours := median(b.repeats, func(int) timing { return b.timeImport(in) })
		b.row("the same "+format+" again, unchanged", ours, faster(ours, first, "the first run ("+seconds(first.wall)+")", 10))
	}
	repeat("GPX files", b.shifts())
	repeat("`.cblite2` databases", b.phones(b.month()))
	repeat("JSON Lines", b.jsonLines(b.month()))
}

func (b *bench) night() {
	f := b.month()
	lastNight, tonight := b.exportsWithout(f, b.today), b.exportsWithout(f, b.daysAgo(liveDays))
	first := b.firstImport(tonight)
	ours := median(b.repeats, func(int) timing {
		b.emptyDatabase()
		b.run(b.importing(lastNight))
		b.expectRows(trackingTable, tonight.want.Rows-f.employees)
		return b.timeImport(tonight)
	})
	b.row(fmt.Sprintf("a night's exports of %d phones: 30 days each, one of them new", f.employees),
		ours, faster(ours, first, "a first run ("+seconds(first.wall)+")", 15))
}

// exportsWithout gives phones that have recorded 31 days, less one. Two such
// exports are two nights of the same phones: they have the same shared keys, and
// the same bytes for each day that both hold.
func (b *bench) exportsWithout(f fleet, date day.Date) input {
	return b.generate(fmt.Sprintf("phones-%s-without-%s", f, date), func(dir string) (contents, error) {
		return f.contents(), b.writePhones(dir, fleet{f.employees, f.days + 1}, func(phone string) error {
			conn, err := sqlite3.Open(filepath.Join(phone, cblite.FileName))
			if err != nil {
				return err
			}
			return errors.Join(conn.Exec(`DELETE FROM "kv_.field.tracking" WHERE key LIKE 'track:`+date.String()+`:%'`), conn.Close())
		})
	})
}

func (b *bench) backfill() {
	f := fleet{b.sized(20), twoYears}
	all := b.phones(f)
	live, ours := b.firstImport(b.phones(f.live())), b.firstImport(all)
	b.row(fmt.Sprintf("two years of %d phones (%s) with no hold, 96%% expired", f.employees, megabytes(all.bytes)),
		ours, within(ours, live, "the live days alone ("+seconds(live.wall)+")", 1.5))
}
