package source

import (
	"archive/tar"
	"bufio"
	"errors"
	"io"
)

// tarStream reads tars that follow one another. Unlike archive/tar it notices a
// cut between two members, and reads on to the checksum of what is around it.
type tarStream struct {
	stream  *bufio.Reader
	members *tar.Reader
	ended   bool // no member has come since an end mark
	failed  *failure
}

func newTarStream(stream *bufio.Reader) *tarStream {
	return &tarStream{stream: stream, members: tar.NewReader(noEOF{stream})}
}

// next gives nil at the end and after a failure.
func (t *tarStream) next() *tar.Header {
	for t.failed == nil {
		header, err := t.members.Next()
		if err == nil || errors.Is(err, tar.ErrInsecurePath) {
			t.ended = false
			return header
		}
		if errors.Is(err, io.EOF) {
			t.ended, t.members = true, tar.NewReader(noEOF{t.stream})
			if err = skipZeros(t.stream, tarBlock); errors.Is(err, io.EOF) {
				break
			}
		}
		if err != nil {
			t.fail(err)
		}
	}
	return nil
}

// Read gives the content of the current member.
func (t *tarStream) Read(p []byte) (int, error) {
	n, err := t.members.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		t.fail(err)
		return n, t.failed
	}
	return n, err
}

func (t *tarStream) fail(err error) {
	if t.failed == nil {
		t.failed = explain(err)
	}
	if t.failed.ends == nil {
		t.failed.ends = t
	}
}

// noEOF is for a stream that has an end mark, before which it must not end.
type noEOF struct{ io.Reader }

func (e noEOF) Read(p []byte) (int, error) {
	switch n, err := e.Reader.Read(p); {
	case n > 0:
		return n, nil // an error comes again
	case errors.Is(err, io.EOF):
		return 0, io.ErrUnexpectedEOF
	default:
		return 0, err
	}
}
