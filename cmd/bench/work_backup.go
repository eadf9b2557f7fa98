package main

import (
	"fmt"
	"os"
	"path/filepath"

	"crumbs/pg/private"
)

func (b *bench) backup() {
	in := b.phones(b.month())
	b.emptyDatabase()
	b.run(b.importing(in))
	source, place, dump := b.db, filepath.Join(b.scratch, "backup"), filepath.Join(b.scratch, "dump")
	defer os.RemoveAll(dump)
	defer os.RemoveAll(place)

	first := median(b.repeats, func(i int) timing {
		if i > 0 {
			// Each run checks every row, as the first backup after an import does.
			b.run(b.crumbs("backup", "forget", place, "--yes"))
			b.run(b.sql("UPDATE crumbs.checks SET row_groups = '{}'"))
		}
		return b.timed(b.crumbs("backup", place))
	})
	unchanged := median(b.repeats, func(int) timing { return b.timed(b.crumbs("backup", place)) })
	restore := b.timeRestore(in, func() command { return b.crumbs("restore", place) })

	var peerDump, peerRestore timing
	if b.peers {
		peerDump = median(b.repeats, func(int) timing {
			b.check(os.RemoveAll(dump))
			return b.timed(b.program("pg_dump", "-Fd", "-j2", "--schema=crumbs", "-f", dump, "-d", source.url))
		})
		peerRestore = b.timeRestore(in, func() command { return b.program("pg_restore", "-j2", "-d", b.db.url, dump) })
		b.row("peer: `pg_dump -Fd -j2`", peerDump)
		b.row("peer: `pg_restore -j2`", peerRestore)
	}
	b.row(fmt.Sprintf("first backup of %d days", in.want.Rows), first, faster(first, peerDump, "`pg_dump`", 2), fitsMemory(first))
	b.row("the same backup, unchanged", unchanged, faster(unchanged, first, "the first", 10), fitsMemory(unchanged))
	b.row("its restore", restore, faster(restore, peerRestore, "`pg_restore`", 1), fitsMemory(restore))
}

// timeRestore loads a database that has no schema yet.
func (b *bench) timeRestore(in input, restore func() command) timing {
	defer b.admin("DROP DATABASE IF EXISTS restored WITH (FORCE)")
	return median(b.repeats, func(int) timing {
		b.bareDatabase("restored")
		t := b.timed(restore())
		b.expect(trackingTable, in.want)
		return t
	})
}

func (b *bench) program(name string, args ...string) command {
	path, err := private.Program(name)
	b.check(err)
	return command{path}.with(args...)
}

func fitsMemory(t timing) verdict {
	return verdict{"peak of " + megabytes(t.peakBytes), "under " + megabytes(memoryLimit), t.peakBytes < memoryLimit}
}
