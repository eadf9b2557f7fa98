package main

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"

	"crumbs/model/ledger"
	"crumbs/pg"
)

// failure is the field "error" of what --json prints.
type failure struct {
	Code     string `json:"code"`
	Message  string `json:"message"`
	ExitCode int    `json:"exitCode"`
}

// failureCode tells a script what it can do about an error.
func failureCode(err error, exitCode int) string {
	switch {
	case exitCode == exitUsage:
		return "usage"
	case exitCode == exitNotCompliant:
		return "not-compliant"
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case errors.Is(err, pg.ErrNoDatabase):
		return "no-database"
	case errors.Is(err, ledger.ErrClock):
		return "clock"
	case errors.Is(err, pg.ErrBusy):
		return "locked"
	case pg.IsServerTrouble(err):
		return "database-unavailable"
	}
	return "failed"
}

// asksForJSON is for a command line that could not be parsed as far as the flag.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

// output is the standard output. It holds a JSON result back until the command has
// ended, so that a late error can be part of the same object.
type output struct {
	to      io.Writer
	result  []byte // an indented object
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
	if fields, hasSome := bytes.CutSuffix(o.result, []byte("\n}\n")); hasSome {
		object = slices.Concat(fields, []byte(","), object[1:])
	}
	o.result = object
}

func (o *output) flush() error {
	if o.result == nil {
		return nil
	}
	_, err := o.to.Write(o.result)
	return unlessReaderLeft(err)
}

// direct gives the file itself, for a program that must see whether it is a terminal.
func (o *output) direct() io.Writer {
	o.written = true
	return o.to
}
