package source

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"errors"
	"io"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/mikelolasagasti/xz"
)

var zstdOptions = []zstd.DOption{
	zstd.WithDecoderConcurrency(1), // inputs are read in parallel
	zstd.WithDecoderMaxWindow(MaxWindowBytes),
	zstd.WithDecoderMaxMemory(MaxWindowBytes),
}

var (
	gzipReaders = sync.Pool{New: func() any { return new(gzipMembers) }}
	zstdReaders = sync.Pool{New: func() any {
		decoder, _ := zstd.NewReader(nil, zstdOptions...) // fails only on bad options
		return decoder
	}}
)

func gunzip(packed *bufio.Reader) (content io.Reader, release func(), err error) {
	reader := gzipReaders.Get().(*gzipMembers)
	reader.packed = packed
	return reader, func() { gzipReaders.Put(reader) }, reader.start()
}

func unzstd(packed *bufio.Reader) (content io.Reader, release func(), err error) {
	reader := zstdReaders.Get().(*zstd.Decoder)
	return reader, func() { zstdReaders.Put(reader) }, reader.Reset(packed)
}

func bunzip2(packed *bufio.Reader) (content io.Reader, release func(), err error) {
	return bzip2.NewReader(packed), func() {}, nil
}

// unxz uses the one Go decoder that takes a limit on its memory.
func unxz(packed *bufio.Reader) (content io.Reader, release func(), err error) {
	content, err = xz.NewReader(packed, MaxWindowBytes)
	return content, func() {}, err
}

// gzipMembers reads joined gzip streams and, as gunzip does, allows zeros after
// them: macOS's tar adds those when it writes to a pipe.
type gzipMembers struct {
	packed *bufio.Reader
	member gzip.Reader
}

func (g *gzipMembers) start() error {
	err := g.member.Reset(g.packed)
	g.member.Multistream(false)
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (g *gzipMembers) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if n, err = g.member.Read(p); errors.Is(err, io.EOF) {
			if err = skipZeros(g.packed, 1); err == nil {
				err = g.start()
			}
		}
	}
	return n, err
}

// skipZeros moves past blocks of zeros. The error is nil if something follows them.
func skipZeros(stream *bufio.Reader, blockSize int) error {
	for {
		block, err := stream.Peek(blockSize)
		if len(bytes.TrimLeft(block, "\x00")) > 0 {
			return nil
		} else if err != nil {
			return err
		}
		_, _ = stream.Discard(len(block)) // they are in the buffer
	}
}
