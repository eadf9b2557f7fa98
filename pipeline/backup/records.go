package backup

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"syscall"

	"github.com/zeebo/xxh3"

	"crumbs/pipeline/backup/place"
)

// record is what files are made of. Each body is compressed and encrypted by
// itself, so a day can be removed by copying the other records, without any private key.
// A file's first record has no header, and its body is the file's key as age has
// encrypted it, or empty.
type record struct{ header, body []byte }

// errDamaged says that a file is not as the manifest lists it.
var errDamaged = errors.New("it is damaged, cut or missing")

// writeFile stores the records that fill adds.
func writeFile(ctx context.Context, at place.Place, subject string, fill func(add func(record) error) error) (file, error) {
	written, sum := file{Name: newName(subject)}, xxh3.New()
	err := at.Write(ctx, written.Name, func(w io.Writer) error {
		w = io.MultiWriter(w, sum)
		return fill(func(r record) error {
			lengths := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(r.header))), uint32(len(r.body)))
			for _, piece := range [][]byte{lengths, r.header, r.body} {
				if _, err := w.Write(piece); err != nil {
					return err
				}
				written.Size += int64(len(piece))
			}
			return ctx.Err()
		})
	})
	written.Sum = hexSum(sum.Sum128())
	return written, err
}

// maxRecord is far above the largest day. It bounds what a damaged length can cost.
const maxRecord = 64 << 20

// each reads a file's records. One is valid until visit returns, and only the
// end shows whether the file was whole.
func (f file) each(ctx context.Context, at place.Place, visit func(record) error) error {
	stored, err := at.Open(ctx, f.Name)
	if err != nil {
		return f.explain(err)
	}
	defer stored.Close()
	var (
		sum     = xxh3.New()
		r       = bufio.NewReaderSize(io.TeeReader(stored, sum), 128<<10)
		lengths [8]byte
		buffer  []byte
	)
	for {
		if _, err := io.ReadFull(r, lengths[:]); errors.Is(err, io.EOF) && hexSum(sum.Sum128()) == f.Sum {
			return nil
		} else if err != nil {
			return f.explain(err)
		}
		header, body := int(binary.BigEndian.Uint32(lengths[:])), int(binary.BigEndian.Uint32(lengths[4:]))
		if int64(header+body) > min(f.Size, maxRecord) {
			return f.explain(errDamaged)
		}
		buffer = slices.Grow(buffer[:0], header+body)[:header+body]
		if _, err := io.ReadFull(r, buffer); err != nil {
			return f.explain(err)
		}
		if err := cmp.Or(ctx.Err(), visit(record{buffer[:header], buffer[header:]})); err != nil {
			return err
		}
	}
}

// explain names the file, and tells damage from a place that fails for the moment.
func (f file) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.EIO) {
		err = errDamaged
	}
	return fmt.Errorf("%s: %w", f.Name, err)
}

// isWhole reads a file to its end.
func (f file) isWhole(ctx context.Context, at place.Place) (bool, error) {
	err := f.each(ctx, at, func(record) error { return nil })
	if errors.Is(err, errDamaged) {
		return false, nil
	}
	return err == nil, err
}
