package jsondoc

import (
	"bytes"
	"io"
)

const (
	// lookahead holds a full day, so that few documents are parsed twice.
	lookahead  = 128 << 10
	windowSize = 4 * lookahead
)

// window is the part of a stream that is in memory.
type window struct {
	source io.Reader
	buffer []byte
	unread []byte // within buffer
	end    error  // why source gives no more; nil while it does
	line   int    // of unread[0]
}

// fill makes n bytes available, or all that the stream has left. Earlier slices of them become invalid.
func (w *window) fill(n int) []byte {
	if len(w.unread) >= n || w.end != nil {
		return w.unread
	}
	if cap(w.unread) < n {
		// With spare room, the bytes are moved only now and then.
		if len(w.buffer) < n+n/2 {
			w.buffer = make([]byte, n+n/2)
		}
		w.unread = w.buffer[:copy(w.buffer, w.unread)]
	}
	for len(w.unread) < n && w.end == nil {
		var got int
		got, w.end = w.source.Read(w.unread[len(w.unread):cap(w.unread)])
		w.unread = w.unread[:len(w.unread)+got]
	}
	return w.unread
}

func (w *window) advance(n int) {
	w.line += bytes.Count(w.unread[:n], []byte{'\n'})
	w.unread = w.unread[n:]
}

// step moves past one byte.
func (w *window) step() {
	if w.unread[0] == '\n' {
		w.line++
	}
	w.unread = w.unread[1:]
}
