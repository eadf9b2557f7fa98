package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"syscall"

	"crumbs/model/redact"
	"crumbs/pg"
)

// A result is what a command prints: as one JSON object with --json, otherwise in words.
type result interface {
	write(io.Writer)
}

// A result may also have either of these methods.
type (
	// judged gives nil, errNotCompliant or errSomeRejected, which sets the exit code.
	judged interface{ verdict() error }
	// idle says that things are already as the command was to make them.
	idle interface{ nothingToDo() bool }
)

// show prints a result, and gives its verdict.
func (a *app) show(r result) (err error) {
	if a.json {
		a.stdout.object, err = encodeJSON(r)
	} else {
		var text bytes.Buffer
		r.write(&text)
		a.writeClosingLine(&text, r)
		_, err = a.stdout.Write(redact.Escape(text.Bytes()))
	}
	if r, ok := r.(judged); ok {
		return cmp.Or(unlessReaderLeft(err), r.verdict())
	}
	return unlessReaderLeft(err)
}

func (a *app) writeClosingLine(w io.Writer, r result) {
	switch r, ok := r.(idle); {
	case ok && r.nothingToDo():
		fmt.Fprintln(w, "Nothing was changed.")
	case a.isPreview() && a.traits.has(needsYes) && a.dryRun:
		fmt.Fprintln(w, "Nothing was changed. To go ahead, give --yes in place of --dry-run.")
	case a.isPreview() && a.traits.has(needsYes):
		fmt.Fprintln(w, "Nothing was changed. To go ahead, add --yes.")
	case a.isPreview():
		fmt.Fprintln(w, "Nothing was changed. To go ahead, leave out --dry-run.")
	}
}

// showJob runs a job on a database that exists, and shows its result unless it fails.
func (a *app) showJob(ctx context.Context, job func(context.Context, *pg.DB) (result, error)) error {
	return a.withDB(ctx, pg.Open, func(db *pg.DB) error {
		r, err := job(ctx, db)
		if err != nil {
			return err
		}
		return a.show(r)
	})
}

func encodeJSON[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return redact.Escape(text.Bytes()), err
}

// output is the standard output. It holds a JSON result back until the command has
// ended, so that a late error can be part of the same object.
type output struct {
	to      io.Writer
	object  []byte // indented JSON
	written bool
}

func (o *output) Write(text []byte) (int, error) {
	o.written = o.written || len(text) > 0
	return o.to.Write(text)
}

// addFailure adds nothing to output of another form, such as the documents that get has begun to print.
func (o *output) addFailure(f failure) {
	if o.written {
		return
	}
	object, _ := encodeJSON(struct { // text and a number always encode
		Error failure `json:"error"`
	}{f})
	if fields, hasSome := bytes.CutSuffix(o.object, []byte("\n}\n")); hasSome {
		object = slices.Concat(fields, []byte(","), object[1:])
	}
	o.object = object
}

func (o *output) flush() error {
	if o.object == nil {
		return nil
	}
	_, err := o.to.Write(o.object)
	return unlessReaderLeft(err)
}

// direct gives the file itself, for a program that must see whether it is a terminal.
func (o *output) direct() io.Writer {
	o.written = true
	return o.to
}

// unlessReaderLeft lets a command go on to its own exit code when a reader such
// as head has closed the pipe. A dying server breaks its socket with the same error.
func unlessReaderLeft(err error) error {
	if errors.Is(err, syscall.EPIPE) && !errors.As(err, new(*net.OpError)) {
		return nil
	}
	return err
}
