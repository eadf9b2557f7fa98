package source

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"path"
	"slices"
	"strings"

	"crumbs/importers"
	"crumbs/importers/cblite"
	"crumbs/importers/gpx"
	"crumbs/importers/jsondoc"
	"crumbs/model/day"
)

// Format is a kind of file: how to recognize it, and how to read or unpack it.
type Format struct {
	Name    string
	exts    []string               // a compression's first is its own, and the rest stand for .tar with it
	matches func(head []byte) bool // the first bytes show the format
	mayBe   func(head []byte) bool // they do not, but a file that is named as one is tried
	// Generic says that most files of the format hold no location data.
	Generic bool

	// One of these is set.
	ReadTrail     func(io.Reader, func(day.Fix)) (gpx.File, error)
	ReadDocuments func(context.Context, Entry, importers.SkippingSink) error
	unpack        func(*unpacker, file, *bufio.Reader) error
	decompress    func(*bufio.Reader) (content io.Reader, release func(), err error)
}

// formats are tried in order. They are set in init because unpacking refers back to them.
var formats []*Format

var phoneDatabase = &Format{Name: "a phone database", exts: []string{DatabaseExt}, matches: cblite.Sniff, ReadDocuments: readDatabase}

func init() {
	formats = []*Format{
		{Name: "a tar archive", exts: []string{".tar"}, matches: isTar, mayBe: isOldTar, unpack: (*unpacker).readTar},
		{Name: "gzip data", exts: []string{".gz", ".tgz"}, matches: startsWith("\x1f\x8b\x08"), decompress: gunzip},
		// pzstd starts with a frame to skip.
		{Name: "zstd data", exts: []string{".zst", ".tzst"}, matches: startsWith("\x28\xb5\x2f\xfd", "\x50\x2a\x4d\x18"), decompress: unzstd},
		{Name: "a zip archive", exts: []string{".zip"}, matches: isZip, unpack: (*unpacker).readZip},
		phoneDatabase,
		{Name: "GPX", exts: []string{".gpx"}, matches: gpx.Sniff, mayBe: func(head []byte) bool { return len(head) > 0 }, ReadTrail: gpx.Read},
		{Name: "JSON", exts: []string{".json", ".jsonl", ".ndjson"}, matches: jsondoc.Sniff, mayBe: startsWith(""), Generic: true, ReadDocuments: readJSON},
	}
}

var (
	isZip = startsWith("PK\x03\x04", "PK\x05\x06", "PK\x07\x08", "PK00PK")
	isLog = startsWith("\x37\x7f\x06\x82", "\x37\x7f\x06\x83")
)

func startsWith(magics ...string) func([]byte) bool {
	return func(head []byte) bool {
		return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
	}
}

func readDatabase(ctx context.Context, entry Entry, sink importers.SkippingSink) error {
	return cblite.Read(ctx, entry.SQLitePath, entry.space, sink)
}

func readJSON(_ context.Context, entry Entry, sink importers.SkippingSink) error {
	return jsondoc.Read(entry.Reader, strings.TrimSuffix(entry.Base, path.Ext(entry.Base)), sink)
}

// formatByName gives the format that a file's name claims, or nil.
func formatByName(name string) *Format {
	if strings.EqualFold(path.Base(name), cblite.FileName) {
		return phoneDatabase
	}
	extension := ext(name)
	return findFormat(func(f *Format) bool { return slices.Contains(f.exts, extension) })
}

// formatOf goes by content, and by the name only where the head cannot tell.
func formatOf(head []byte, name string) *Format {
	if isZip(head) && slices.Contains(packageExts, ext(name)) {
		return nil
	}
	format := findFormat(func(f *Format) bool { return f.matches(head) })
	if named := formatByName(name); format == nil && named != nil && named.mayBe != nil && named.mayBe(head) {
		return named
	}
	return format
}

func findFormat(wanted func(*Format) bool) *Format {
	if i := slices.IndexFunc(formats, wanted); i >= 0 {
		return formats[i]
	}
	return nil
}
