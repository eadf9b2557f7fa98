package main

import (
	"fmt"
	"os"
	"path/filepath"
	"time"
)

func (b *bench) emptyNight() {
	const limit = 300 * time.Millisecond
	files := b.sized(smallFiles)
	in, inbox := b.smallTracks(), filepath.Join(b.scratch, "inbox")
	defer os.RemoveAll(inbox)
	b.emptyDatabase()
	night := b.crumbs("run", "--inbox", inbox, "--settle", "0s", "--employee-pattern", `E-\d+`, "--timezone", zoneName)
	b.run(night)
	empty := median(b.repeats, func(int) timing { return b.timed(night) })
	b.check(os.CopyFS(inbox, os.DirFS(in.dir)))
	b.run(night)
	b.expect(trackingTable, in.want)
	b.run(night)
	ours := median(b.repeats, func(int) timing { return b.timed(night) })
	b.row(fmt.Sprintf("a nightly run with nothing new, and %d files in `done/`", files), ours,
		growth(ours, empty, "an empty inbox ("+seconds(empty.wall)+")"), verdict{target: seconds(limit), met: ours.wall <= limit})
}
