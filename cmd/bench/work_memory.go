package main

import "fmt"

const (
	memoryLimit = 256e6
	smallFiles  = 100_000
)

// hugeGPX is eight weeks of fixes, so it takes a hold to store them all.
func (b *bench) hugeGPX() {
	in := b.tracks(1, 1, b.sized(4_850_000))
	b.emptyDatabase()
	b.holdExpired()
	b.peak("one GPX file", in)
}

func (b *bench) hugeJSON() {
	in := b.jsonLines(fleet{b.sized(1700), liveDays})
	b.emptyDatabase()
	b.peak("one JSON export", in)
}

func (b *bench) smallTracks() input { return b.tracks(b.sized(smallFiles), 25, 30) }

func (b *bench) manyFiles() {
	files, in := b.sized(smallFiles), b.smallTracks()
	b.emptyDatabase()
	b.peak(fmt.Sprintf("%d small GPX files", files), in)
}

func (b *bench) peak(work string, in input) {
	t := b.timeImport(in)
	b.row(fmt.Sprintf("%s (%s), one run", work, megabytes(in.bytes)), t,
		verdict{fmt.Sprintf("days stored: %d", in.want.Rows), "under " + megabytes(memoryLimit), t.peakBytes < memoryLimit})
}
