package source

import (
	"bytes"
	"encoding/binary"
	"io"

	"crumbs/model/outcome"
)

// Joining files, as `cat *.zip` does, works for tar and the compressions. Of joined
// zips or 7z archives, a reader sees only one.

var faultJoined = outcome.Fault{
	Reason: outcome.CutShort, Cause: "it is several archives joined into one file, and only one of them was read",
	Fix: "import each archive as a file of its own",
}

// followsAnotherZip reports whether a zip ends later than its own offsets say, and the file starts with a zip.
func followsAnotherZip(content io.ReaderAt, size int64) bool {
	const (
		endMark, endBytes, longestComment = "PK\x05\x06", 22, 1<<16 - 1
		locatorMark, locatorBytes         = "PK\x06\x07", 20 // stands before the end in a zip64
		end64Bytes                        = 56
	)
	tail := make([]byte, min(size, locatorBytes+endBytes+longestComment))
	from := size - int64(len(tail))
	if n, _ := content.ReadAt(tail, from); n < max(len(tail), endBytes) {
		return false
	}
	end := bytes.LastIndex(tail[:len(tail)-endBytes+len(endMark)], []byte(endMark))
	if end < 0 {
		return false
	}
	stated := binary.LittleEndian.Uint32(tail[end+12:]) + binary.LittleEndian.Uint32(tail[end+16:]) // the list's size and offset
	if locator := tail[max(0, end-locatorBytes):]; startsWith(locatorMark)(locator) {
		stated = binary.LittleEndian.Uint32(locator[8:]) + end64Bytes + locatorBytes
	}
	// The low 32 bits are enough to tell, and some writers store no more.
	if stated == uint32(from+int64(end)) {
		return false
	}
	head := make([]byte, len(endMark))
	_, err := content.ReadAt(head, 0)
	return err == nil && startsWith("PK\x03\x04", endMark)(head)
}

// isFollowedBy7z reports whether another 7z archive starts where the first ends, which is after its header.
func isFollowedBy7z(content io.ReaderAt) bool {
	start, next := make([]byte, sevenZipStartBytes), make([]byte, len(sevenZipMagic))
	if _, err := content.ReadAt(start, 0); err != nil {
		return false
	}
	offset, length := headerPlace7z(start)
	_, err := content.ReadAt(next, int64(sevenZipStartBytes+offset+length))
	return err == nil && string(next) == sevenZipMagic
}
