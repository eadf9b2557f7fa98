package source_test

import (
	"archive/zip"
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"hash/crc32"
	"io"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

// The archives in testdata hold a database with its log, a text and a track,
// or only the track. 7-Zip, xz and bzip2 made them.
func fixture(name string) string { return string(must(os.ReadFile("testdata/" + name))) }

func backupOf(cipher, content string) string {
	b := bytes.NewBufferString("ANDROID BACKUP\n5\n1\n" + cipher + "\n")
	w := zlib.NewWriter(b)
	must(io.WriteString(w, content))
	check(w.Close())
	return b.String()
}

func TestEachPackingIsReadByItsContent(t *testing.T) {
	week := []string{"x/E-1/notes.txt [E-1] other", "x/E-1/p.cblite2 [E-1] phone one log", "x/E-2/a.gpx [E-2] gpx"}
	app := tarOf("apps/p.cblite2/db.sqlite3", dbMagic+"one ")
	for name, c := range map[string]struct {
		content string
		want    []string
	}{
		"7z":             {fixture("lzma2.7z"), week},
		"7z in gzip":     {gzipOf(fixture("header.7z")), week},
		"7z with PPMd":   {fixture("ppmd.7z"), week},
		"7z, not solid":  {fixture("nonsolid.7z"), week},
		"tar.xz":         {fixture("week.txz"), week},
		"bzip2":          {fixture("a.gpx.bz2"), []string{"x gpx?"}},
		"xz":             {fixture("a.gpx.xz"), []string{"x gpx?"}},
		"bzip2 in a zip": {fixture("bzip2.zip"), week[:1]},
		"backup":         {backupOf("none", app), []string{"x/apps/p.cblite2 [apps] phone one"}},
		"plain backup":   {"ANDROID BACKUP\n1\n0\nnone\n" + app, []string{"x/apps/p.cblite2 [apps] phone one"}},

		"encrypted backup": {backupOf("AES-256", app), []string{"x encrypted"}},
		"encrypted 7z":     {fixture("encrypted.7z"), []string{"x encrypted"}},
		"hidden names":     {fixture("hidden.7z"), []string{"x encrypted"}},
		"cut 7z":           {fixture("lzma2.7z")[:200], []string{"x damaged"}},
		"wide xz":          {fixture("wide.gpx.xz"), []string{"x over-limit"}},
		"changed 7z":       {strings.Replace(fixture("plain.7z"), "1.1", "1.0", 1), []string{"x/E-2/a.gpx [E-2] damaged"}},
		"rar":              {"Rar!\x1a\x07\x01\x00" + noise(99), []string{"x unsupported-format"}},
	} {
		t.Run(name, func(t *testing.T) {
			inFolderOf(t, "x", c.content)
			find(t, "x").expect(t, c.want...)
		})
	}
}

func TestACutPackingIsNeverTakenForWhole(t *testing.T) {
	files := []string{fixture("a.gpx.xz"), fixture("a.gpx.bz2"), backupOf("none", tarOf("a.gpx", track))}
	inFolderOf(t)
	for _, whole := range files {
		for size := 16; size < len(whole); size++ {
			check(os.WriteFile("x", []byte(whole[:size]), 0o600))
			got := strings.Join(find(t, "x").lines, "\n")
			if !strings.Contains(got, "damaged") && !strings.Contains(got, "EOF") && !strings.Contains(got, "cut-short") {
				t.Errorf("%q cut to %d bytes: %s", whole[:3], size, got)
			}
		}
	}
}

// Each byte of a header is set to values that ask for much memory, with checksums that fit.
func TestA7zHeaderCannotAskForMoreMemoryThanTheLimit(t *testing.T) {
	whole := []byte(fixture("header.7z"))
	start := 32 + int(binary.LittleEndian.Uint64(whole[12:]))
	inFolderOf(t)
	refused := 0
	for at := start; at < min(len(whole), start+90); at++ {
		for _, value := range [][]byte{{40}, {0xf0, 0xff, 0xff, 0xff, 0x7f}} {
			changed := slices.Concat(whole[:at], value, whole[at+1:])
			binary.LittleEndian.PutUint64(changed[20:], uint64(len(changed)-start))
			binary.LittleEndian.PutUint32(changed[28:], crc32.ChecksumIEEE(changed[start:]))
			binary.LittleEndian.PutUint32(changed[8:], crc32.ChecksumIEEE(changed[12:32]))
			check(os.WriteFile("x", changed, 0o600))
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			if slices.Contains(find(t, "x").lines, "x over-limit") {
				refused++
			}
			runtime.ReadMemStats(&after)
			if taken := after.TotalAlloc - before.TotalAlloc; taken > 16<<20 {
				t.Errorf("% x at %d takes %d MiB", value, at-start, taken>>20)
			}
		}
	}
	if refused < 4 {
		t.Errorf("only %d were refused as over the limit", refused)
	}
}

func TestZipNamesAreUTF8OrElseCodePage437(t *testing.T) {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, name := range []string{"M\x81ller/a.gpx", "Müller/b.gpx"} {
		must(io.WriteString(must(w.CreateHeader(&zip.FileHeader{Name: name, NonUTF8: true})), track))
	}
	check(w.Close())
	inFolderOf(t, "x", b.String())
	find(t, "x").expect(t, "x/Müller/a.gpx [Müller] gpx", "x/Müller/b.gpx [Müller] gpx")
}
