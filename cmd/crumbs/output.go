package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	"crumbs/model/redact"

	"github.com/dustin/go-humanize"
)

// show prints a result: as one JSON object with --json, otherwise in words.
func show[T any](a *app, result T, inWords func(io.Writer)) (err error) {
	if a.json {
		a.stdout.result, err = encodeJSON(result)
		return err
	}
	var text bytes.Buffer
	inWords(&text)
	_, err = a.stdout.Write(redact.Escape(text.Bytes()))
	return unlessReaderLeft(err)
}

func encodeJSON[T any](value T) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return redact.Escape(text.Bytes()), err
}

// unlessReaderLeft lets a command go on to its own exit code when a reader such
// as head has closed the pipe. A dying server breaks its socket with the same error.
func unlessReaderLeft(err error) error {
	if errors.Is(err, syscall.EPIPE) && !errors.As(err, new(*net.OpError)) {
		return nil
	}
	return err
}

// grouped writes 1234567 as 1,234,567.
func grouped[N int | int64](n N) string { return humanize.Comma(int64(n)) }

// counted writes "1 day" or "2 days".
func counted[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return grouped(n) + " " + noun
}

// duration writes whole seconds without the zeros of 25h0m0s.
func duration(seconds int64) string {
	text := (time.Duration(seconds) * time.Second).String()
	return strings.Replace(strings.Replace(text, "m0s", "m", 1), "h0m", "h", 1)
}

func moment(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }

func countLine(w io.Writer, label string, n int64) { fmt.Fprintf(w, "%-44s %13s\n", label, grouped(n)) }
