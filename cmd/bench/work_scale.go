package main

import (
	"fmt"
)

func (b *bench) scale() {
	employees := b.sized(b.employees)
	b.compare(fleet{max(employees/10, 1), liveDays}, fleet{employees, liveDays})
}

func (b *bench) hold() {
	f := fleet{b.sized(10), twoYears}
	b.compare(f.live(), f)
	b.note("The hold covers everyone's %d expired dates, so purge and erase still have the live ones to work on.", twoYears-liveDays)
}

func (b *bench) holdExpired() {
	b.run(b.crumbs("hold", "add", "--everyone", "--case", "bench",
		"--from", b.daysAgo(twoYears-1).String(), "--to", b.daysAgo(liveDays).String()))
}

// compare runs every command on two fleets, and shows how each time grows.
func (b *bench) compare(smaller, larger fleet) {
	before := map[string]timing{}
	for _, f := range []fleet{smaller, larger} {
		b.everyCommand(f, func(work string, t timing) {
			var v verdict
			if other, known := before[work]; known {
				v = growth(t, other, fmt.Sprintf("%d days stored", smaller.contents().Rows))
			}
			before[work] = t
			b.row(fmt.Sprintf("%d employees for %d days: %s", f.employees, f.days, work), t, v)
		})
	}
}

func (b *bench) everyCommand(f fleet, report func(work string, t timing)) {
	in := b.phones(f)
	in.want = f.contents()
	b.emptyDatabase()
	if f.days > liveDays {
		b.holdExpired()
	}
	report("`import`, one run", b.timeImport(in))

	rows := in.want.Rows - f.employees
	report("`purge` of one date", median(b.repeats, func(int) timing {
		b.expireOldestDate(f.employees, pointsPerDay)
		return b.timePurge(rows)
	}))
	report("`get --last 7`", median(b.repeats, func(int) timing { return b.timeGet() }))
	report("`verify`, one run", median(1, func(int) timing {
		t, result := b.timeVerify()
		b.expectCount("rows verified", result.Rows, rows)
		return t
	}))
	// Both exit with 4 unless they find the database compliant.
	report("`report`", median(b.repeats, func(int) timing { return b.timed(b.crumbs("report")) }))
	report("`status`", median(b.repeats, func(int) timing { return b.timed(b.crumbs("status")) }))
	report("`erase`", median(min(b.repeats, f.employees), func(person int) timing {
		t := b.timed(b.crumbs("erase", employee(person), "--yes"))
		rows -= liveDays - 1
		b.expectRows(trackingTable, rows)
		return t
	}))
}
