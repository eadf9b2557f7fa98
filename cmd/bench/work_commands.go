package main

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// What a short command may take.
const (
	shortOnServer  = 50 * time.Millisecond
	shortOnPrivate = 500 * time.Millisecond
)

// commands times every command in several installations, a column for each.
func (b *bench) commands() {
	small := b.month().employees
	b.privateDatabase(filepath.Join(b.scratch, "private"))
	b.timeCommands(fmt.Sprintf("%d people, private server", small), small, shortOnPrivate)
	for _, people := range slices.Compact([]int{small, max(small, b.sized(usualFleet)), max(small, b.sized(max(usualFleet, b.employees)))}) {
		b.emptyDatabase()
		b.timeCommands(fmt.Sprintf("%d people", people), people, shortOnServer)
	}
	b.note("In the table of commands, each person has a phone, a roster entry and %d days. The days of the first %d people have %d points, and the others' have one. "+
		"The private server is started and stopped by each command, and the other columns are on a running one. "+
		"The five short commands, from `get --last 7` on, should take under %s there, and %s on the private server; a time in bold does not. "+
		"Those five are medians of %d, and a command that cannot be repeated ran once.", liveDays, small, pointsPerDay, seconds(shortOnServer), seconds(shortOnPrivate), b.shortRuns())
}

// installation is a filled database, and its column in the table of commands.
type installation struct {
	*bench
	column string
	people int
	folder string
	rows   int
}

func (b *bench) timeCommands(column string, people int, limit time.Duration) {
	in := &installation{bench: b, column: column, people: people, folder: filepath.Join(b.scratch, "commands")}
	b.check(os.Mkdir(in.folder, 0o750))
	defer os.RemoveAll(in.folder)
	in.fill()
	b.shortCommands(func(work string, t timing) { b.grid.add(work, column, t.wall, t.wall > limit) })
	in.rows = b.countRows(trackingTable)
	in.timeReading()
	in.timeRules()
	in.timeDestroying()
	in.timeBackup() // last, since every change of the rules goes to the backup too
}

func (in *installation) fill() {
	full := in.phones(in.month())
	in.run(in.importing(full))
	if in.people > in.month().employees {
		in.run(in.importing(in.sparsePhones(in.month().employees, in.people)))
	}
	in.expectRows(trackingTable, in.people*liveDays)
	in.once("`roster load`", "roster", "load", in.rosterFile(in.people), "--yes")
}

// once times a command that cannot be repeated.
func (in *installation) once(work string, args ...string) timing {
	return in.enter(work, in.timed(in.crumbs(args...)))
}

func (in *installation) repeated(work string, args ...string) timing {
	return in.enter(work, median(in.repeats, func(int) timing { return in.timed(in.crumbs(args...)) }))
}

func (in *installation) enter(work string, t timing) timing {
	if in.err == nil {
		in.grid.add(work, in.column, t.wall, false)
	}
	return t
}

// result has the fields of the commands' JSON that are checked.
type result struct {
	Days, DaysHeld, Rows int
	Receipt              string
}

func (in *installation) resultOf(t timing) (r result) {
	in.check(json.Unmarshal([]byte(t.stdout), &r))
	return r
}

func (in *installation) expectPrinted(t timing, text string, times int) {
	in.expectCount(fmt.Sprintf("%q in the output", text), strings.Count(t.stdout, text), times)
}

func (in *installation) timeReading() {
	person, night := employee(0), []string{"run", "--inbox", filepath.Join(in.folder, "inbox"), "--report-dir", filepath.Join(in.folder, "reports")}
	in.expectPrinted(in.repeated("`get --all`", "get", person, "--all"), "\n", liveDays)
	in.expectPrinted(in.repeated("`list`", "list", "--json"), `"employee":`, in.people+in.shortRuns())
	in.expectPrinted(in.repeated("`roster show`", "roster", "show"), "@example.com", in.people)
	in.expectPrinted(in.repeated("`roster show` of one person", "roster", "show", person), "@example.com", 1)
	exported := in.repeated("`export`", "export", person, "--out", filepath.Join(in.folder, "person.zip"), "--json")
	in.expectCount("days exported", in.resultOf(exported).Days, liveDays)
	in.repeated("`log`", "log")
	in.expectCount("rows verified", in.resultOf(in.once("`verify`", "verify", "--json")).Rows, in.rows)
	in.repeated("`report`, with no row changed", "report")
	in.repeated("`incident list`", "incident", "list")
	in.run(in.crumbs(night...))
	in.repeated("`run`, with nothing new", night...)
	in.repeated("`run --dry-run`", append(night, "--dry-run")...)
	for _, words := range []string{"inbox list", "source list", "key show", "policy show"} {
		in.repeated("`"+words+"`", strings.Fields(words)...)
	}
}

func (in *installation) timeRules() {
	placed := in.once("`hold add`", "hold", "add", employee(0), "--case", "bench", "--json")
	in.expectCount("days held", in.resultOf(placed).DaysHeld, liveDays)
	exported := in.repeated("`export --case`", "export", "--case", "bench", "--out", filepath.Join(in.folder, "case.zip"), "--json")
	in.expectCount("days exported", in.resultOf(exported).Days, liveDays)
	in.once("`hold release`", "hold", "release", "--case", "bench", "--yes")
	in.once("`policy set --grace`", "policy", "set", "--grace", "26h", "--yes")
	in.repeated("`policy set --retention-days`, a preview", "policy", "set", "--retention-days", "14", "--dry-run")
	in.run(in.sql("DROP ROLE IF EXISTS analyst", "CREATE ROLE analyst"))
	in.once("`grant`", "grant", "analyst")
}

func (in *installation) timeDestroying() {
	destroy := func(work string, days int, args ...string) timing {
		t := in.once(work, args...)
		in.rows -= days
		in.expectRows(trackingTable, in.rows)
		return t
	}
	in.expireOldestDate(in.people, 1)
	destroy("`purge` of one date", in.people, "purge")
	yesterday := in.daysAgo(1).String()
	destroy("`retract` of one day", 1, "retract", employee(0), "--from", yesterday, "--to", yesterday, "--yes")
	in.repeated("`erase`, a preview", "erase", employee(0), "--dry-run")
	erased := destroy("`erase`", liveDays-2, "erase", employee(0), "--yes", "--json")
	in.repeated("`verify --receipt`", "verify", "--receipt", in.resultOf(erased).Receipt)
	several := []string{"erase", "--yes"}
	for person := range min(10, in.people-1) {
		several = append(several, employee(1+person))
	}
	destroy("`erase` of ten people", len(several[2:])*(liveDays-1), several...)
}

func (in *installation) timeBackup() {
	place := filepath.Join(in.folder, "backup")
	in.once("`backup`, the first", "backup", place)
	in.repeated("`backup`, unchanged", "backup", place)
	in.repeated("`backup list`", "backup", "list")
	if in.db.url == "" {
		in.privateDatabase(filepath.Join(in.folder, "restored"))
	} else {
		in.bareDatabase("restored")
		defer in.admin("DROP DATABASE restored WITH (FORCE)")
	}
	in.once("`restore`", "restore", place)
	in.expectRows(trackingTable, in.rows)
}
