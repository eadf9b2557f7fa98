package main

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"crumbs/importers/cblite"
	"crumbs/model/day"
)

// month is 2,700 documents.
func (b *bench) month() fleet { return fleet{b.sized(90), liveDays} }

func (b *bench) documents() {
	f := b.month()
	var peer timing
	if b.peers {
		peer = b.bareCopy(f)
	}
	first := func(format string, in input) {
		ours := b.firstImport(in)
		b.row(fmt.Sprintf("%d device documents of %d points, as %s (%s)", in.want.Rows, pointsPerDay, format, megabytes(in.bytes)),
			ours, faster(ours, peer, "`\\copy`", 2))
	}
	first("`.cblite2`", b.phones(f))
	first("JSON Lines", b.jsonLines(f))
}

func (b *bench) bareCopy(f fleet) timing {
	const file = "rows.tsv"
	in := b.generate("rows-"+f.String(), func(dir string) (contents, error) {
		return f.contents(), writeFile(filepath.Join(dir, file), func(w io.Writer) error {
			for doc := range b.daysOf(0, f.employees, f.days) {
				fmt.Fprintf(w, "%s\t%s\t%s\n", doc.ID, doc.AppendJSON(nil), time.Unix(doc.ExpiresAt, 0).Format(time.RFC3339))
			}
			return nil // writeFile reports a failed write
		})
	})
	t := median(b.repeats, func(int) timing {
		b.emptyDatabase()
		b.run(b.sql("CREATE TABLE public.plain " + plainColumns))
		t := b.timed(b.sql(`\copy plain FROM '` + strings.ReplaceAll(filepath.Join(in.dir, file), "'", "''") + "'"))
		b.expect("plain", in.want)
		return t
	})
	b.row(fmt.Sprintf("peer: one `\\copy` of %d finished rows", in.want.Rows), t)
	b.note("The bare copy is one psql with `\\copy plain FROM '%s'`, into an existing, empty table `%s` with the default compression.",
		file, plainColumns)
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
		ours, faster(ours, first, "a first run ("+seconds(first.wall)+")", 10))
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
