package source

import (
	"context"
	"io"
	"slices"

	"crumbs/model/outcome"

	"github.com/klauspost/compress/zip"
)

const (
	minShareBytes = 1 << 20
	// An object comes in large ranges, and each share downloads a few besides its own.
	minObjectShareBytes = 64 << 20
	// Every share reads the whole list of members, so a long list gets fewer
	// shares, and a very long one is not split.
	fewShares, maxShares = 4, 256
	shareBytesPerMember  = 2 << 10
	maxSplitListBytes    = 8 << 20
)

// faultReplaced keeps members from falling between the shares of two versions of a zip.
var faultReplaced = outcome.Fault{
	Reason: outcome.Unreadable, Cause: "the zip changed while it was being read, so only some of its members may have been imported",
	Fix: "import it again",
}

// Share names one of several parts of a zip. The zero Share is the whole input.
type Share struct{ Index, Of int }

// Bytes is how much of Size counts as this input's.
func (in Input) Bytes() int64 {
	if in.Share.Of == 0 {
		return in.Size
	}
	index, of := int64(in.Share.Index), int64(in.Share.Of)
	return in.Size/of + min(1, max(0, in.Size%of-index))
}

// Split gives inputs that can be read side by side, and that together have the
// entries of in. Anything but a large, sound zip stays whole.
func (in Input) Split(ctx context.Context) []Input {
	count := in.countShares(ctx)
	if count < 2 {
		return []Input{in}
	}
	shares := slices.Repeat([]Input{in}, count)
	for i := range shares {
		shares[i].Share = Share{i, count}
	}
	return shares
}

func (in Input) countShares(ctx context.Context) int {
	least := int64(minShareBytes)
	if len(in.Objects) > 0 {
		least = minObjectShareBytes
	}
	if in.Share.Of > 0 || in.Size < 2*least || ext(in.Path) != ".zip" || len(in.Files) > 0 || isClutter(in.Path) {
		return 1
	}
	file, err := in.Open(ctx, in.Path)
	if err != nil {
		return 1
	}
	defer file.Close()
	if file.Ranges == nil || file.Ranges.Size() != in.Size {
		return 1
	}
	head, _ := io.ReadAll(io.NewSectionReader(file.Ranges, 0, headBytes))
	archive, err := zip.NewReader(&limitedReaderAt{file.Ranges, maxSplitListBytes}, file.Ranges.Size())
	if err != nil || formatOf(head, in.Path) != formatByName(in.Path) || len(archive.File) == 0 {
		return 1
	}
	// A fault of the archive as a whole must be counted once.
	var unpacked uint64
	for _, member := range archive.File {
		unpacked += min(member.UncompressedSize64, 1<<50) + memberCost
		if member.Flags&zipEncrypted != 0 || slices.Contains(packageMarks, member.Name) || !withinRatio(unpacked, uint64(in.Size)) {
			return 1
		}
	}
	members := int64(len(archive.File))
	return int(min(in.Size/least, members, max(in.Size/(members*shareBytesPerMember), fewShares), maxShares))
}

// pick gives the share's members. A share is a stretch of the zip, so that few
// ranges cover it, and a database stays with its sidecars.
func (s Share) pick(members []*zip.File) []*zip.File {
	if s.Of == 0 {
		return members
	}
	weight := func(member *zip.File) float64 { return float64(member.CompressedSize64) + memberCost }
	var total, before float64
	for _, member := range members {
		total += weight(member)
	}
	shareOf := map[string]int{}
	return slices.DeleteFunc(members, func(member *zip.File) bool {
		family, _ := FamilyOf(memberPath(member.Name))
		share, placed := shareOf[family]
		if !placed {
			share = min(int((before+weight(member)/2)/total*float64(s.Of)), s.Of-1)
			shareOf[family] = share
		}
		before += weight(member)
		return share != s.Index
	})
}
