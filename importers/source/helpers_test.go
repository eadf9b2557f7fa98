package source_test

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"

	"crumbs/importers/scratch"
	"crumbs/importers/source"
	"crumbs/model/outcome"
)

const (
	track    = `<?xml version="1.0"?><gpx version="1.1"></gpx>`
	export   = `{"type":"tracking"}` + "\n"
	dbMagic  = "SQLite format 3\x00"
	logMagic = "\x37\x7f\x06\x82"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// noise does not compress.
func noise(n int) string {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(b)
	return string(b)
}

// The helpers below take names and contents in turns.

func zipOf(files ...string) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for f := range slices.Chunk(files, 2) {
		must(io.WriteString(must(w.Create(f[0])), f[1]))
	}
	check(w.Close())
	return b.String()
}

func tarOf(files ...string) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for f := range slices.Chunk(files, 2) {
		check(w.WriteHeader(&tar.Header{Name: f[0], Size: int64(len(f[1])), Mode: 0o600}))
		must(io.WriteString(w, f[1]))
	}
	check(w.Close())
	return b.String()
}

func gzipOf(content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	must(io.WriteString(w, content))
	check(w.Close())
	return b.String()
}

var zstdEncoder = must(zstd.NewWriter(nil))

func zstdOf(content string) string { return string(zstdEncoder.EncodeAll([]byte(content), nil)) }

// inFolderOf makes a new folder of files the current one.
func inFolderOf(t testing.TB, files ...string) {
	t.Chdir(t.TempDir())
	for f := range slices.Chunk(files, 2) {
		check(os.MkdirAll(filepath.Dir(f[0]), 0o700))
		check(os.WriteFile(f[0], []byte(f[1]), 0o600))
	}
}

// found is what reading some paths gave.
type found struct {
	lines       []string
	mostScratch int // files at one time
}

// find reads everything, and checks what holds for any input.
func find(t testing.TB, paths ...string) (f found) {
	t.Helper()
	tmp := t.TempDir()
	t.Setenv("TMPDIR", tmp)
	var space scratch.Space
	defer space.Close()
	for in := range source.Walk(paths) {
		var progress int64
		err := source.Each(t.Context(), in, &space, func(n int64) { progress += n }, func(entry source.Entry) error {
			f.lines = append(f.lines, describe(entry))
			if entry.SQLitePath != "" {
				f.mostScratch = max(f.mostScratch, countFiles(tmp))
			}
			return nil
		})
		if err != nil || progress != in.Size || countFiles(tmp) > 0 {
			t.Errorf("%s: error %v, progress %d of %d, %d files left", in.Path, err, progress, in.Size, countFiles(tmp))
		}
	}
	return f
}

func countFiles(root string) (n int) {
	check(filepath.WalkDir(root, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			n++
		}
		return err
	}))
	return n
}

// describe gives "name [folder] what", with what a database and its log start with.
func describe(entry source.Entry) string {
	line := entry.Name
	if entry.Folder != "" {
		line += " [" + entry.Folder + "]"
	}
	if entry.Fault != nil {
		return line + " " + entry.Fault.Reason.String()
	}
	if entry.Format == nil {
		return line + " other"
	}
	line += " " + map[string]string{"GPX": "gpx", "JSON": "json", "a phone database": "phone"}[entry.Format.Name]
	if !entry.Claimed {
		line += "?"
	}
	if entry.SQLitePath != "" {
		for _, suffix := range []string{"", "-wal"} {
			if content, err := os.ReadFile(entry.SQLitePath + suffix); err == nil {
				label := strings.TrimPrefix(strings.TrimPrefix(string(content[:min(len(content), 32)]), dbMagic), logMagic)
				label, _, _ = strings.Cut(label, " ")
				line += " " + label
			}
		}
	}
	if entry.Reader != nil {
		_, err := io.Copy(io.Discard, entry.Reader)
		if fault, ok := errors.AsType[*outcome.Fault](err); ok {
			line += " then " + fault.Reason.String()
		} else if err != nil {
			line += fmt.Sprint(" then ", err)
		}
	}
	return line
}

func (f found) expect(t testing.TB, lines ...string) {
	t.Helper()
	if !slices.Equal(f.lines, lines) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(f.lines, "\n"), strings.Join(lines, "\n"))
	}
}
