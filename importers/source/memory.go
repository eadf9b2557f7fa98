package source

import (
	"bytes"
	"context"
	"io"
)

// JSON gives an input that is known to be an export, whatever its first documents look like.
func JSON(name string, text []byte) Input { return Input{Path: name, Origin: jsonOrigin(text)} }

type jsonOrigin []byte

func (text jsonOrigin) Open(context.Context, Input, string) (File, error) {
	return File{ReadCloser: io.NopCloser(bytes.NewReader(text)), format: formatByName(".json")}, nil
}

func (jsonOrigin) Version(Input) ([]byte, bool) { return nil, false }
