package source

// The limits on one input.
const (
	// MaxUnpackedBytes, plus MaxRatio times the bytes read of the input so far,
	// is what all its archives may unpack to. Real GPX compresses 10 to 30 times.
	MaxUnpackedBytes = 256 << 20
	MaxRatio         = 200
	// MaxDepth is how many archives and compressions may lie around a file. A
	// .tar.gz is two.
	MaxDepth = 6
	// MaxListBytes limits a zip's or 7z's list of members, which is held in memory.
	// It is enough for some 500,000.
	MaxListBytes = 64 << 20
	// MaxWindowBytes limits the memory of one decoder. It is the most that zstd
	// itself accepts unless told otherwise, and twice what xz -9 takes.
	MaxWindowBytes = 128 << 20
)

const (
	// memberCost is what a member counts for besides its content, so that
	// millions of empty ones are a bomb too.
	memberCost = 2 << 10
	// maxRefusals members may pass the limit before the rest of the input is given up.
	maxRefusals = 3
)

// budget keeps what an input unpacks to in proportion to its size.
type budget struct {
	consumed, unpacked int64
	refusals           int
}

func withinRatio(unpacked, packed uint64) bool {
	return unpacked <= MaxUnpackedBytes || (unpacked-MaxUnpackedBytes)/MaxRatio <= packed
}

// spend reports whether n more bytes may be unpacked.
func (b *budget) spend(n int64) bool {
	b.unpacked += n
	return withinRatio(uint64(b.unpacked), uint64(b.consumed)) && b.refusals <= maxRefusals
}

// refuse takes back what a bomb has spent, so that it costs only itself.
func (b *budget) refuse(spent int64) {
	b.unpacked -= spent
	b.refusals++
}
