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
	"crumbs/model/outcome"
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
	ReadTrail     func(io.Reader, func(*day.Fix)) (gpx.File, error)
	ReadDocuments func(context.Context, Entry, importers.SkippingSink) error
	unpack        func(*unpacker, file, *bufio.Reader) error
	refusal       *outcome.Fault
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
		{Name: "bzip2 data", exts: []string{".bz2", ".tbz2", ".tbz"}, matches: isBzip2, decompress: bunzip2},
		{Name: "xz data", exts: []string{".xz", ".txz"}, matches: startsWith("\xfd7zXZ\x00"), decompress: unxz},
		{Name: "an Android backup", exts: []string{".ab"}, matches: startsWith("ANDROID BACKUP\n"), decompress: unpackAndroidBackup},
		{Name: "a zip archive", exts: []string{".zip", ".kmz"}, matches: isZip, unpack: (*unpacker).readZip},
		{Name: "a 7z archive", exts: []string{".7z"}, matches: startsWith(sevenZipMagic), unpack: (*unpacker).read7z},
		phoneDatabase,
		{Name: "GPX", exts: []string{".gpx"}, matches: gpx.Sniff, mayBe: notEmpty, ReadTrail: gpx.Read},
		{Name: "GeoJSON", exts: []string{".geojson"}, matches: isGeoJSON, mayBe: notEmpty, refusal: faultGeoJSON},
		{Name: "a Google location history", matches: isTimeline, refusal: faultTimeline},
		{Name: "JSON", exts: []string{".json", ".jsonl", ".ndjson"}, matches: jsondoc.Sniff, mayBe: startsWith(""), Generic: true, ReadDocuments: readJSON},

		otherTrail("KML", "-i kml -f FILE"+pointsToTrack, isKML, ".kml"),
		otherTrail("TCX", "-t -i gtrnctr -f FILE", isTCX, ".tcx"),
		otherTrail("FIT", "-t -i garmin_fit -f FILE", isFIT, ".fit"),
		{Name: "NMEA", exts: []string{".nmea"}, matches: isNMEA, mayBe: notEmpty, refusal: faultNMEA},
		otherTrail("a Garmin MapSource file", "-t -i gdb -f FILE", startsWith("MsRcf"), ".gdb"),
		otherTrail("an OziExplorer track", "-t -i ozi -f FILE", startsWith("OziExplorer Track"), ".plt"),
		otherTrail("an IGC flight log", "-t -i igc -f FILE", startsWith(), ".igc"),
		otherTrail("a shapefile", "-t -i shape -f FILE", startsWith("\x00\x00\x27\x0a\x00\x00\x00\x00"), ".shp"),

		otherArchive("a RAR archive", startsWith("Rar!\x1a\x07"), ".rar"),
		otherArchive("LZ4 data", startsWith("\x04\x22\x4d\x18", "\x02\x21\x4c\x18"), ".lz4"),
		otherArchive("lzip data", startsWith("LZIP\x01"), ".lz"),
		otherArchive("LZMA data", startsWith("\x5d\x00\x00"), ".lzma"),
		otherArchive("data packed by compress", startsWith("\x1f\x9d"), ".z"),
		otherArchive("Brotli data", startsWith(), ".br"),
		otherArchive("a cabinet archive", startsWith("MSCF\x00\x00\x00\x00"), ".cab"),
		otherArchive("a cpio archive", startsWith("070701", "070702", "070707"), ".cpio"),
		otherArchive("a disk image", startsWith(), ".iso", ".dmg"),
		otherArchive("one volume of a split archive", startsWith(), ".z01", ".z02", ".002", ".003"),
		otherArchive("encrypted data", startsWith("age-encryption.org/", "-----BEGIN AGE ENC", "-----BEGIN PGP MESSAGE", "Salted__"), ".age", ".gpg", ".pgp"),
	}
}

var (
	isZip = startsWith("PK\x03\x04", "PK\x05\x06", "PK\x07\x08", "PK00PK")
	isLog = startsWith("\x37\x7f\x06\x82", "\x37\x7f\x06\x83")
)

// otherArchive is the row of a packing that crumbs names but cannot open.
func otherArchive(name string, matches func([]byte) bool, exts ...string) *Format {
	return &Format{Name: name, exts: exts, matches: matches, mayBe: notEmpty, refusal: unsupported(name, fixUnpack)}
}

func notEmpty(head []byte) bool { return len(head) > 0 }

// isBzip2 looks past the block size for the mark of a first block, or of the end.
func isBzip2(head []byte) bool {
	return len(head) > 4 && startsWith("BZh")(head) && startsWith("1AY&SY", "\x17rE8P\x90")(head[4:])
}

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
	if isZip(head) && slices.Contains(packageExts, ext(name)) && !slices.Contains(workbookExts, ext(name)) {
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
