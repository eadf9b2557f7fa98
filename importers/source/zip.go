package source

import (
	"bufio"
	"cmp"
	"compress/bzip2"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/charmap"
)

const (
	zipEncrypted   = 1 // a flag of a member
	zipMethodBzip2 = 12
)

var unzstdMember = zstd.ZipDecompressor(zstdOptions...)

func (u *unpacker) readZip(f file, stream *bufio.Reader) error {
	return u.withRanges(f, stream, u.readZipAt)
}

// withRanges is for archives that are read in any order. One that comes as a
// stream is copied to a file first.
func (u *unpacker) withRanges(f file, stream io.Reader, read func(file, io.ReaderAt, int64) error) error {
	if f.ranges != nil && f.packing == nil {
		return read(f, meteredRanges{u, f.ranges}, f.ranges.Size())
	}
	dir, err := u.space.Dir()
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	name := filepath.Join(dir, "archive")
	size, err := spool(name, stream)
	if failed, ok := errors.AsType[*failure](err); ok {
		return u.reject(f, failed)
	} else if err != nil {
		return err
	}
	copied, err := os.Open(name)
	if err != nil {
		return err
	}
	defer copied.Close()
	return read(f, copied, size)
}

// limitedReaderAt fails once more than left bytes have been read.
type limitedReaderAt struct {
	io.ReaderAt
	left int64
}

func (r *limitedReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if r.left -= int64(len(p)); r.left < 0 {
		return 0, &failure{fault: faultMembers}
	}
	return r.ReaderAt.ReadAt(p, offset)
}

func (u *unpacker) readZipAt(f file, content io.ReaderAt, size int64) error {
	limited := &limitedReaderAt{content, MaxListBytes}
	archive, err := zip.NewReader(limited, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		if failed := explain(err); failed.fault.Reason != faultZipList.Reason {
			return u.reject(f, failed)
		}
		return u.refuse(f, faultZipList)
	}
	limited.left = math.MaxInt64
	archive.RegisterDecompressor(zstd.ZipMethodWinZip, unzstdMember)
	archive.RegisterDecompressor(zipMethodBzip2, func(packed io.Reader) io.ReadCloser { return io.NopCloser(bzip2.NewReader(packed)) })
	for _, member := range archive.File {
		// The flag for UTF-8 is no guide: macOS and Linux write UTF-8 without it.
		if !utf8.ValidString(member.Name) {
			member.Name, _ = charmap.CodePage437.NewDecoder().String(member.Name) // every byte is a character
		}
	}
	if slices.Contains(packageExts, ext(f.path)) || slices.ContainsFunc(archive.File, func(m *zip.File) bool { return slices.Contains(packageMarks, m.Name) }) {
		if holdsPositions(archive) {
			return u.refuse(f, *faultWorkbook)
		}
		if named := formatByName(f.path); named != nil && named != f.format {
			return u.refuse(f, wrongFormat(f.path, false))
		}
		return u.emit(f.entry())
	}

	if f.share.Index == 0 && followsAnotherZip(content, size) {
		if err := u.refuse(f, faultJoined); err != nil {
			return err
		}
	}
	archive.File = f.share.pick(archive.File)
	databases := &databaseSet{unpacker: u}
	defer databases.clear()
	databases.logs = groupFamilies(archive.File)
	encrypted := &failure{fault: faultEncrypted}
	before := u.delivered
	for _, member := range archive.File {
		var err error
		m := f.member(member.Name, databases)
		switch {
		case !u.budget.spend(memberCost + int64(len(m.name))):
			return u.breakOff(f, &failure{fault: faultBomb}, before)
		case member.Mode().IsDir(), strings.HasSuffix(member.Name, `\`), isAttachment(m.path) && !isClutter(m.path):
		case member.Flags&zipEncrypted != 0:
			databases.noteRejected(m)
			err = u.reject(f, encrypted)
		default:
			err = u.readZipMember(m, member)
		}
		if err != nil {
			return err
		}
	}
	return databases.finish()
}

func (u *unpacker) readZipMember(m file, member *zip.File) error {
	switch {
	case isClutter(m.path):
		return u.emit(m.entry())
	case member.Mode()&fs.ModeSymlink != 0:
		return u.skip(m, faultLink)
	case !withinRatio(member.UncompressedSize64, member.CompressedSize64):
		return u.refuse(m, faultBomb)
	}
	content, err := member.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return u.refuse(m, faultMethod)
	} else if err != nil {
		return u.reject(m, explain(err))
	}
	defer content.Close()
	return u.read(m, content, true)
}

// groupFamilies moves each log next to its database, so that one database
// at a time is in scratch space. It gives the keys of the logs.
func groupFamilies(members []*zip.File) map[string]bool {
	logs := map[string]bool{}
	for _, member := range members {
		if key, suffix := FamilyOf(memberPath(member.Name)); suffix == walSuffix {
			logs[key] = true
		}
	}
	places, firsts := make(map[*zip.File]int, len(members)), map[string]int{}
	for i, member := range members {
		places[member] = i
		if key, _ := FamilyOf(memberPath(member.Name)); logs[key] {
			firsts[key] = cmp.Or(firsts[key], i+1)
			places[member] = firsts[key] - 1
		}
	}
	slices.SortStableFunc(members, func(a, b *zip.File) int { return cmp.Compare(places[a], places[b]) })
	return logs
}
