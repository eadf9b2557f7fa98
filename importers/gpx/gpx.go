// Package gpx reads the track points of GPX files as a stream, in constant
// memory. It takes files as loggers really write them: cut off, joined, and
// with faults of markup that leave the points whole. Where a file is damaged it
// gives the points that are whole, and says so.
package gpx

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync"

	"crumbs/model/day"
	"crumbs/model/outcome"
)

// Limits on one file. A real 500 MB file has about five million fixes.
const (
	maxFixes      = 50_000_000
	maxTracks     = 100_000
	maxDepth      = 256
	maxTagBytes   = 64 << 10
	maxValueBytes = 512      // a longer time or number is unreadable
	maxOwnerBytes = 16 << 20 // of all track names and emails; each may be as long as a tag
)

// File is what a GPX file says beside its fixes.
type File struct {
	Tracks         []Track // indexed by Fix.Track
	CutShort       bool    // the file ends before its last document does
	Damaged        bool    // something before the end is garbled or missing
	TimedWaypoints int     // they are not read, but some loggers write a trail that way
}

// Track holds the hints at who recorded a track.
type Track struct {
	AuthorEmail string // of the track's own document
	Device      string // the track's name
	OneOfMany   bool   // the producer writes one track a device
	AfterDamage bool   // its start was lost, so it may or may not continue the track before
}

var errLongName = overLimit("a track's name or an author's email is longer than %d KiB", maxTagBytes>>10, "shorten it, and export the track again")

var readers = sync.Pool{New: func() any { return newReader() }}

// Read calls emit for every whole track point, usable or not, in file order. A
// fix is valid only during the call.
//
// The error is an *outcome.Fault, or one from r; io.ErrUnexpectedEOF from r
// only marks the file as cut short. The File is valid with an error too.
func Read(r io.Reader, emit func(*day.Fix)) (File, error) {
	rd := readers.Get().(*reader)
	defer rd.release()
	rd.scan.open(r)
	rd.emit = emit

	err := rd.run()
	rd.endDocument()
	switch {
	case errors.Is(rd.scan.err, io.ErrUnexpectedEOF):
		rd.file.CutShort = true
	case rd.scan.err != nil && !errors.Is(rd.scan.err, io.EOF):
		err = rd.scan.err
	case err == nil && !rd.rooted:
		err = notGPX("the file holds no GPX document")
	}
	return rd.file, err
}

// Sniff reports whether the first bytes of a file, in their own encoding, lead
// up to a gpx root element.
func Sniff(head []byte) bool {
	if decoder := utf16Decoder(head); decoder != nil {
		head, _ = decoder.Bytes(head) // it replaces what it cannot decode
	}
	head = bytes.TrimLeft(head, padding)
	if len(head) == 0 || head[0] != '<' {
		return false
	}
	scan := scannerOver(head)
	for {
		if token := scan.next(); token != declaration && token != strayText && token != oddSection {
			return token == startTag && scan.tag.element == gpxElement
		}
	}
}

func notGPX(cause string) error {
	return &outcome.Fault{Reason: outcome.WrongFormat, Cause: cause, Fix: "export the track again as GPX"}
}

func overLimit(format string, limit int, fix string) error {
	return &outcome.Fault{Reason: outcome.OverLimit, Cause: fmt.Sprintf(format, limit), Fix: fix}
}
