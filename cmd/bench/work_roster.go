package main

import (
	"fmt"
	"io"
	"path/filepath"
)

const rosterPeople = 50_000

func (b *bench) rosterFile(people int) string {
	const file = "roster.csv"
	listed := b.generate(fmt.Sprint("roster-", people), func(dir string) (contents, error) {
		return contents{}, writeFile(filepath.Join(dir, file), func(w io.Writer) error {
			fmt.Fprintln(w, "Employee id,Former ids,Email,Device,Time zone,Group,Start date,End date,Home latitude,Home longitude")
			for n := range people {
				fmt.Fprintf(w, "%s,T-%d,person%[2]d@example.com,Van %[2]d,%s,G%d,2020-01-01,2099-12-31,41.88,-89.%04[2]d\n", employee(n), n, zoneName, n%4)
			}
			return nil // writeFile reports a failed write
		})
	})
	return filepath.Join(listed.dir, file)
}

// roster times imports with every rule of collection on. The rules keep no point
// out, so that both sides store the same.
func (b *bench) roster() {
	people := b.sized(rosterPeople)
	file := b.rosterFile(people)
	withRules := func() (load timing) {
		b.emptyDatabase()
		load = b.timed(b.crumbs("roster", "load", file, "--yes"))
		b.run(b.crumbs("policy", "set", "--hours", "Mon-Sun 01:00-00:59", "--home-radius-m", "300", "--yes"))
		b.run(b.crumbs("policy", "set", "--group", "G1", "--retention-days", "31", "--yes"))
		b.admin("CHECKPOINT") // or the import would pay for writing the roster out
		return load
	}
	compare := func(format string, in input) {
		plain := b.firstImport(in)
		ours := median(b.repeats, func(int) timing {
			withRules()
			return b.timeImport(in)
		})
		b.row(fmt.Sprintf("%s, with a roster of %d people and all rules", format, people), ours, within(ours, plain, "without ("+seconds(plain.wall)+")", 1.1))
	}
	compare("GPX files", b.shifts())
	compare("`.cblite2` databases", b.phones(b.month()))
	b.row(fmt.Sprintf("`roster load` of %d people", people), withRules())
	b.run(b.importing(b.phones(b.month())))
	b.shortCommands(func(work string, t timing) {
		b.row(fmt.Sprintf("%s, with that roster (median of %d)", work, b.shortRuns()), t, verdict{target: seconds(shortOnServer), met: t.wall <= shortOnServer})
	})
}
