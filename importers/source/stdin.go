package source

import (
	"context"
	"io"
)

// Stream gives the input that can be read from r, once.
func Stream(name string, r io.Reader) Input { return Input{Path: name, Origin: streamOrigin{r}} }

type streamOrigin struct{ io.Reader }

func (s streamOrigin) Open(ctx context.Context, _ Input, _ string) (File, error) {
	return pipe(ctx, func() (io.ReadCloser, error) { return io.NopCloser(s.Reader), nil }), nil
}

func (streamOrigin) Version(Input) ([]byte, bool) { return nil, false }
