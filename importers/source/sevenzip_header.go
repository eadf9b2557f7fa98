package source

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"io"
	"math/bits"
	"strings"

	"github.com/ulikunitz/xz/lzma"
)

// The 7z library allocates whatever a header asks for, before it checks the
// header's checksum, and a Go program cannot survive running out of memory. So
// the header's counts and dictionary sizes are checked here first.

// The sections of a header.
const (
	tagHeader, tagMainStreams, tagFiles   = 0x01, 0x04, 0x05
	tagPackInfo, tagUnpackInfo, tagSplits = 0x06, 0x07, 0x08
	tagSizes, tagChecksums, tagFolders    = 0x09, 0x0a, 0x0b
	tagUnpackedSizes, tagSplitCounts      = 0x0c, 0x0d
	tagEnd, tagPackedHeader               = 0x00, 0x17
)

// The methods that matter here.
const (
	methodLZMA, methodLZMA2, methodPPMd = "\x03\x01\x01", "\x21", "\x03\x04\x01"
	methodAES, methodDeflate64          = "\x06\xf1\x07\x01", "\x04\x01\x09"
	methodsOfForks                      = "\x04\xf7" // zstd and others, whose memory the header does not give
)

const (
	sevenZipMagic      = "7z\xbc\xaf\x27\x1c"
	sevenZipStartBytes = 32
	max7zMembers       = 500_000
	max7zCoders        = 8 // in one folder; 7-Zip's most is four, and as many for encryption
)

// headerPlace7z gives where the header lies, counted from the end of the archive's first bytes.
func headerPlace7z(start []byte) (offset, length uint64) {
	return binary.LittleEndian.Uint64(start[12:]), binary.LittleEndian.Uint64(start[20:])
}

// check7zHeader fails for an archive that is damaged, encrypted or past a limit.
func check7zHeader(content io.ReaderAt, size int64) (empty bool, err error) {
	start := make([]byte, sevenZipStartBytes)
	if _, err := io.ReadFull(io.NewSectionReader(content, 0, size), start); err != nil {
		return false, err
	}
	body := io.NewSectionReader(content, sevenZipStartBytes, size-sevenZipStartBytes)
	offset, length := headerPlace7z(start)
	switch {
	case crc32.ChecksumIEEE(start[12:]) != binary.LittleEndian.Uint32(start[8:]):
		return false, &faultDamaged
	case offset > uint64(body.Size()) || length > uint64(body.Size())-offset:
		return false, &faultCut7z
	case length > MaxListBytes:
		return false, &faultMembers
	case length == 0:
		return true, nil
	}
	h := &header7z{rest: make([]byte, length)}
	if _, err := io.ReadFull(io.NewSectionReader(body, int64(offset), int64(length)), h.rest); err != nil {
		return false, err
	}
	if crc32.ChecksumIEEE(h.rest) != binary.LittleEndian.Uint32(start[28:]) {
		return false, &faultChecksum
	}
	if h.take(tagPackedHeader) {
		if h.streams(); h.err != nil {
			return false, h.err
		}
		if h.rest, err = h.unpack(body); err != nil {
			return false, err
		}
	}
	h.expect(tagHeader)
	if h.take(tagMainStreams) {
		h.streams()
	}
	if h.take(tagFiles) {
		h.count(max7zMembers)
	}
	return false, h.err
}

// header7z walks a header. After an error it reads zeros.
type header7z struct {
	rest []byte
	err  error

	// These describe the last stream that was met, which is all that a packed header has.
	coders               int
	method               string
	properties           []byte
	offset, unpackedSize uint64
}

func (h *header7z) fail(err error) {
	if h.err == nil {
		h.err, h.rest = err, nil
	}
}

func (h *header7z) bytes(n int) []byte {
	if n > len(h.rest) {
		h.fail(&faultDamaged)
		return make([]byte, n)
	}
	taken := h.rest[:n]
	h.rest = h.rest[n:]
	return taken
}

func (h *header7z) take(tag byte) (found bool) {
	h.rest, found = bytes.CutPrefix(h.rest, []byte{tag})
	return found
}

func (h *header7z) expect(tag byte) {
	if !h.take(tag) {
		h.fail(&faultDamaged)
	}
}

// number reads an integer whose first byte has a leading one for each byte that follows.
func (h *header7z) number() uint64 {
	first := h.bytes(1)[0]
	more := bits.LeadingZeros8(^first)
	var low [8]byte
	copy(low[:], h.bytes(more))
	return binary.LittleEndian.Uint64(low[:]) | uint64(first&(0x7f>>more))<<(8*more)
}

func (h *header7z) count(most int) int {
	n := h.number()
	if n > uint64(most) {
		h.fail(&faultMembers)
		return 0
	}
	return int(n)
}

func (h *header7z) numbers(n int) (last uint64) {
	for range n {
		last = h.number()
	}
	return last
}

func (h *header7z) checksumsAndEnd(n int) {
	if h.take(tagChecksums) {
		present := n
		if all := h.bytes(1)[0]; all == 0 {
			mask := h.bytes((n + 7) / 8)
			for i := range n {
				present -= int(^mask[i/8] >> (7 - i%8) & 1)
			}
		}
		h.bytes(4 * present)
	}
	h.expect(tagEnd)
}

func (h *header7z) streams() {
	if h.take(tagPackInfo) {
		h.offset = h.number()
		packed := h.count(max7zMembers)
		if h.take(tagSizes) {
			h.numbers(packed)
		}
		h.checksumsAndEnd(packed)
	}
	folders := 0
	if h.take(tagUnpackInfo) {
		h.expect(tagFolders)
		folders, h.coders = h.count(max7zMembers), 0
		h.expect(0) // the folders are not stored elsewhere
		for range folders {
			h.folder()
		}
		h.expect(tagUnpackedSizes)
		h.unpackedSize = h.numbers(h.coders)
		h.checksumsAndEnd(folders)
	}
	if h.take(tagSplits) {
		files, sizes := folders, 0
		if h.take(tagSplitCounts) {
			files = 0
			for range folders {
				n := h.count(max7zMembers - files)
				files, sizes = files+n, sizes+max(n-1, 0)
			}
		}
		if h.take(tagSizes) {
			h.numbers(sizes)
		}
		h.checksumsAndEnd(files)
	}
	h.expect(tagEnd)
}

// folder reads a chain of coders, which are all in memory at once.
func (h *header7z) folder() {
	const idLength, hasStreams, hasProperties = 0x0f, 0x10, 0x20
	coders, inputs, memory := h.count(max7zCoders), 0, uint64(0)
	for range coders {
		flags := h.bytes(1)[0]
		h.method, h.properties = string(h.bytes(int(flags&idLength))), nil
		if inputs++; flags&hasStreams != 0 {
			inputs += h.count(max7zCoders) - 1
			h.expect(1) // output
		}
		if flags&hasProperties != 0 {
			h.properties = h.bytes(h.count(1 << 10))
		}
		memory += h.dictionaryBytes()
		if h.method == methodAES {
			h.fail(&faultEncrypted)
		} else if h.method == methodDeflate64 || strings.HasPrefix(h.method, methodsOfForks) {
			h.fail(&faultMethod)
		}
	}
	if memory > MaxWindowBytes {
		h.fail(&faultWindow)
	} else if coders == 0 || inputs < coders {
		h.fail(&faultDamaged)
	}
	h.coders += coders
	h.numbers(2 * (coders - 1)) // which coder feeds which
	if packed := inputs - (coders - 1); packed > 1 {
		h.numbers(packed)
	}
}

func (h *header7z) dictionaryBytes() uint64 {
	switch p := h.properties; {
	case h.method == methodLZMA2 && len(p) == 1 && p[0] <= 40:
		return uint64(2|p[0]&1) << (p[0]/2 + 11)
	case (h.method == methodLZMA || h.method == methodPPMd) && len(p) == 5:
		return uint64(binary.LittleEndian.Uint32(p[1:]))
	case h.method == methodLZMA2, h.method == methodLZMA, h.method == methodPPMd:
		h.fail(&faultDamaged)
	}
	return 0
}

// unpack gives the header that a packed header points to.
func (h *header7z) unpack(body *io.SectionReader) (header []byte, err error) {
	var stream io.Reader = io.NewSectionReader(body, int64(min(h.offset, uint64(body.Size()))), body.Size())
	switch {
	case h.unpackedSize > MaxListBytes:
		err = &faultMembers
	case h.coders == 1 && h.method == methodLZMA:
		start := binary.LittleEndian.AppendUint64(bytes.Clone(h.properties), h.unpackedSize)
		stream, err = lzma.NewReader(bufio.NewReader(io.MultiReader(bytes.NewReader(start), stream)))
	case h.coders == 1 && h.method == methodLZMA2:
		stream, err = lzma.Reader2Config{DictCap: int(h.dictionaryBytes())}.NewReader2(bufio.NewReader(stream))
	default:
		err = &faultMethod
	}
	if err == nil {
		header = make([]byte, h.unpackedSize)
		_, err = io.ReadFull(stream, header)
	}
	return header, err
}
