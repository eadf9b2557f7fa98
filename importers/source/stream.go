package source

import (
	"bufio"
	"errors"
	"io"
	"sync"
)

// Reads larger than a buffer go straight through it.
var buffers = sync.Pool{New: func() any { return bufio.NewReaderSize(nil, longHeadBytes) }}

// layer is the content of one file. Its errors are io.EOF or a *failure, and stay.
type layer struct {
	*unpacker
	from     io.Reader
	unpacked bool // it counts against the budget
	size     int64
	err      error
}

func (l *layer) Read(p []byte) (n int, err error) {
	if l.err != nil {
		return 0, l.err
	}
	if err = l.ctx.Err(); err == nil {
		n, err = l.from.Read(p)
	}
	l.size += int64(n)
	switch {
	case err != nil && !errors.Is(err, io.EOF):
		l.err = explain(err)
	case l.unpacked && !l.budget.spend(int64(n)):
		l.budget.refuse(l.size)
		l.err = &failure{fault: faultBomb}
	default:
		l.err = err
	}
	return n, l.err
}

// entryReader is a stream as a visitor sees it.
type entryReader struct {
	*unpacker
	from io.Reader
}

func (s entryReader) Read(p []byte) (int, error) {
	n, err := s.from.Read(p)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	if s.ctx.Err() != nil {
		return n, s.ctx.Err()
	}
	failed := explain(err)
	failed.counted = true
	if failed.cut {
		return n, io.ErrUnexpectedEOF
	}
	return n, new(failed.fault)
}

// metered is the input's own file, whose reading is the progress.
type metered struct {
	*unpacker
	file io.Reader
}

func (m metered) Read(p []byte) (int, error) {
	n, err := m.file.Read(p)
	m.stopAtOutage(err)
	m.consume(int64(n))
	return n, err
}

// meteredRanges is the same for a file that is read in any order.
type meteredRanges struct {
	*unpacker
	file *io.SectionReader
}

func (m meteredRanges) ReadAt(p []byte, offset int64) (int, error) {
	n, err := m.file.ReadAt(p, offset)
	m.stopAtOutage(err)
	m.consume(min(int64(n), max(m.file.Size()-m.budget.consumed, 0))) // a bomb reads the same bytes over and over
	return n, err
}
