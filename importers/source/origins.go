package source

import (
	"bytes"
	"context"
	"io"
)

// These inputs lie nowhere, so they have no version and are always read.

// JSON gives an input that is known to be an export, whatever its first documents look like.
func JSON(name string, text []byte) Input { return Input{Path: name, Origin: jsonOrigin(text)} }

type jsonOrigin []byte

func (text jsonOrigin) Open(context.Context, Input, string) (File, error) {
	return File{ReadCloser: io.NopCloser(bytes.NewReader(text)), format: formatByName(".json")}, nil
}

func (jsonOrigin) Version(Input) ([]byte, bool) { return nil, false }

// Stream gives the input that can be read from r, once.
func Stream(name string, r io.Reader) Input { return Input{Path: name, Origin: streamOrigin{r}} }

type streamOrigin struct{ io.Reader }

func (s streamOrigin) Open(ctx context.Context, _ Input, _ string) (File, error) {
	return pipe(ctx, func() (io.ReadCloser, error) { return io.NopCloser(s.Reader), nil }), nil
}

func (streamOrigin) Version(Input) ([]byte, bool) { return nil, false }
