package pg

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/jackc/pgx/v5"
)

// Tuple is a row as binary COPY takes it, which is the same in every version of PostgreSQL.
type Tuple []byte

// Tuples gives rows to load, one or more at each call of yield.
type Tuples func(yield func(Tuple) error) error

// nullLength stands in a Tuple for the length of a NULL.
const nullLength = 1<<32 - 1

func appendTuple(tuple Tuple, values [][]byte) Tuple {
	tuple = binary.BigEndian.AppendUint16(tuple, uint16(len(values)))
	for _, value := range values {
		if value == nil {
			tuple = binary.BigEndian.AppendUint32(tuple, nullLength)
		} else {
			tuple = append(binary.BigEndian.AppendUint32(tuple, uint32(len(value))), value...)
		}
	}
	return tuple
}

// errCopyEnded is all that the server is told of a failure, since it logs that.
var errCopyEnded = errors.New("crumbs stopped sending rows")

func copyTuples(ctx context.Context, conn *pgx.Conn, target string, table Table, options string, tuples Tuples) error {
	const header, trailer = "PGCOPY\n\xff\r\n\x00\x00\x00\x00\x00\x00\x00\x00\x00", "\xff\xff"
	reader, writer := io.Pipe()
	sent := make(chan error, 1)
	go func() {
		buffered := bufio.NewWriterSize(writer, 64<<10)
		send := func(tuple Tuple) error {
			_, err := buffered.Write(tuple)
			return err
		}
		err := cmp.Or(send(Tuple(header)), tuples(send), send(Tuple(trailer)))
		if err == nil {
			err = buffered.Flush()
		}
		if sent <- err; err != nil {
			writer.CloseWithError(errCopyEnded)
		}
		writer.Close()
	}()
	_, err := conn.PgConn().CopyFrom(ctx, reader, `COPY `+target+` (`+table.sqlColumns()+`) FROM STDIN (`+options+`)`)
	reader.CloseWithError(errCopyEnded)
	if unsent := <-sent; !errors.Is(unsent, errCopyEnded) {
		return cmp.Or(unsent, err)
	}
	return err
}
