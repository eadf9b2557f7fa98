package source_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crumbs/importers/scratch"
	"crumbs/importers/source"
)

var packers = map[string]func(...string) string{
	"a.zip":     zipOf,
	"a.tar":     tarOf,
	"a.tgz":     func(files ...string) string { return gzipOf(tarOf(files...)) },
	"a.tar.gz":  func(files ...string) string { return gzipOf(tarOf(files...)) + strings.Repeat("\x00", 700) },
	"a.tar.zst": func(files ...string) string { return zstdOf(tarOf(files...)) },
	"a.zip.gz":  func(files ...string) string { return gzipOf(zipOf(files...)) },
	"unnamed":   func(files ...string) string { return gzipOf(tarOf(files[:2]...)) + gzipOf(tarOf(files[2:]...)) },
}

func TestMembersOfEveryArchive(t *testing.T) {
	for name, pack := range packers {
		inFolderOf(t, name, pack(
			"./E1/a.gpx", track, `E2\sub\b.JSON`, export, "__MACOSX/E1/._a.gpx", "x", "../../up.gpx", track, "bad.zip", "x",
			"E3/in.zip", zipOf("E4/c.gpx.gz", gzipOf(track)), "in.tgz", gzipOf(tarOf("E5/d.gpx", track))))
		find(t, name).expect(t,
			name+"/E1/a.gpx [E1] gpx", name+"/E2/sub/b.JSON [E2] json", name+"/__MACOSX/E1/._a.gpx [__MACOSX] other", name+"/up.gpx gpx",
			name+"/bad.zip wrong-format", name+"/E3/in.zip/E4/c.gpx.gz [E3] gpx", name+"/in.tgz/E5/d.gpx [E5] gpx")
	}
}

func TestLogIsFoundInAnyOrder(t *testing.T) {
	members := [][]string{
		{"a.cblite2/db.sqlite3", dbMagic + "a"}, {"a.cblite2/db.sqlite3-wal", logMagic + "a"}, {"a.cblite2/db.sqlite3-shm", "x"},
		{"a.cblite2/Attachments/1.blob", export}, {"b.cblite2/db.sqlite3", dbMagic + "b"}, {"b.cblite2/db.sqlite3-shm", "x"},
		{"C/DB.SQLITE3.gz", gzipOf(dbMagic + "c")}, {"C/DB.SQLITE3-WAL", logMagic + "c"}, {"d/db.sqlite3-wal", logMagic}, {"e.gpx", track},
	}
	random := rand.New(rand.NewPCG(1, 2))
	for name, pack := range packers {
		for range 10 {
			random.Shuffle(len(members), func(i, j int) { members[i], members[j] = members[j], members[i] })
			inFolderOf(t, name, pack(slices.Concat(members...)...))
			got := find(t, name)
			slices.Sort(got.lines)
			got.expect(t, name+"/C/DB.SQLITE3.gz [C] phone c c", name+"/a.cblite2 phone a a", name+"/b.cblite2 phone b",
				name+"/d/db.sqlite3-wal [d] wrong-format", name+"/e.gpx gpx")
			if name == "a.zip" && got.mostScratch > 3 {
				t.Errorf("a zip had %d files in scratch space", got.mostScratch)
			}
		}
	}
}

func TestLargeTarDoesNotPileUpInScratchSpace(t *testing.T) {
	pages := strings.Repeat(" ", 17<<20)
	var members, want []string
	for i := range 7 {
		members = append(members, fmt.Sprintf("%d.cblite2/db.sqlite3", i), dbMagic+"db"+pages)
		want = append(want, fmt.Sprintf("a.tar.zst/%d.cblite2 phone db", i))
	}
	inFolderOf(t, "a.tar.zst", zstdOf(tarOf(append(members, "0.cblite2/db.sqlite3-wal", logMagic+"log")...)))
	got := find(t, "a.tar.zst")
	got.expect(t, append(want[1:], want[0]+" log")...)
	if got.mostScratch > 4 {
		t.Errorf("%d files were in scratch space at once", got.mostScratch)
	}
}

func TestCutAnywhereIsOneFaultAndNoDatabaseWithoutItsLog(t *testing.T) {
	for _, name := range []string{"a.tar", "a.tgz", "a.tar.zst", "a.zip"} {
		whole := packers[name]("a.gpx", track+noise(900), "p.cblite2/db.sqlite3", dbMagic+"db "+noise(5000),
			"p.cblite2/db.sqlite3-wal", logMagic+"log "+noise(700), "in.tgz", gzipOf(tarOf("b.json", export+noise(6000))), "c.txt", noise(600))
		inFolderOf(t)
		for size := 512; size < len(whole); size += 128 {
			check(os.WriteFile(name, []byte(whole[:size]), 0o600))
			faults := 0
			lines := find(t, name).lines
			for _, line := range lines {
				if strings.Contains(line, " then ") || strings.HasSuffix(line, "cut-short") || strings.HasSuffix(line, "damaged") {
					faults++
				}
			}
			if faults != 1 || slices.Contains(lines, name+"/p.cblite2 phone db") {
				t.Fatalf("%s cut at %d: %q", name, size, lines)
			}
		}
	}
}

func flipped(content string, at int) string {
	b := []byte(content)
	b[at] ^= 0x55
	return string(b)
}

// zipWith has a.gpx and b.gpx with headers that say something else, and then c.gpx.
func zipWith(header zip.FileHeader) string {
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for _, name := range []string{"a.gpx", "b.gpx"} {
		header := header
		header.Name, header.CompressedSize64 = name, uint64(len(track))
		header.UncompressedSize64 = max(header.UncompressedSize64, header.CompressedSize64)
		must(io.WriteString(must(w.CreateRaw(&header)), track))
	}
	must(io.WriteString(must(w.Create("c.gpx")), track))
	check(w.Close())
	return b.String()
}

func TestBadArchives(t *testing.T) {
	twoPhones := tarOf("a.cblite2/db.sqlite3", dbMagic+"a", "b.cblite2/db.sqlite3", dbMagic+"b "+noise(9000))
	packed := gzipOf(twoPhones)
	badLog := zipOf("db.sqlite3", dbMagic, "db.sqlite3-wal", logMagic+noise(9000))
	deep := track
	for range source.MaxDepth {
		deep = gzipOf(deep)
	}
	for name, c := range map[string]struct {
		content string
		want    []string
	}{
		"cut":       {twoPhones[:8000], []string{"a/a.cblite2 phone a", "a cut-short"}},
		"checksum":  {flipped(packed, len(packed)-6), []string{"a damaged"}},
		"bad log":   {flipped(badLog, 5000), []string{"a/db.sqlite3-wal damaged"}},
		"cut gzip":  {gzipOf(track + noise(9000))[:8000], []string{"a gpx? then unexpected EOF"}},
		"encrypted": {zipWith(zip.FileHeader{Flags: 1}), []string{"a encrypted", "a/c.gpx gpx"}},
		"method":    {zipWith(zip.FileHeader{Method: 9}), []string{"a/a.gpx unsupported-version", "a/b.gpx unsupported-version", "a/c.gpx gpx"}},
		"altered":   {zipWith(zip.FileHeader{CRC32: 1}), []string{"a/a.gpx gpx then damaged", "a/b.gpx gpx then damaged", "a/c.gpx gpx"}},
		"huge":      {zipWith(zip.FileHeader{UncompressedSize64: 1 << 40}), []string{"a/a.gpx over-limit", "a/b.gpx over-limit", "a/c.gpx gpx"}},
		"window":    {"\x28\xb5\x2f\xfd\x00\xa0\x01\x00\x00", []string{"a over-limit"}},
		"deep":      {deep, []string{"a gpx?"}},
		"too deep":  {gzipOf(deep), []string{"a over-limit"}},
	} {
		t.Run(name, func(t *testing.T) {
			inFolderOf(t, "a", c.content)
			find(t, "a").expect(t, c.want...)
		})
	}
}

func TestBombCostsOnlyItself(t *testing.T) {
	bomb := zstdOf(track) + strings.Repeat(zstdOf(strings.Repeat(" ", 16<<20)), 1000)
	inFolderOf(t, "a.tar", tarOf("bomb.gpx.zst", bomb, "b.gpx.gz", gzipOf(track)))
	find(t, "a.tar").expect(t, "a.tar/bomb.gpx.zst gpx then over-limit", "a.tar/b.gpx.gz gpx")
}

func TestOwnFailuresEndTheReading(t *testing.T) {
	inFolderOf(t, "a.tar", tarOf("a.gpx", track+noise(100_000), "db.sqlite3", dbMagic))
	in, space := source.Input{Path: "a.tar"}, new(scratch.Space)
	stop := errors.New("stop")
	if err := source.Each(t.Context(), in, space, nil, func(source.Entry) error { return stop }); !errors.Is(err, stop) {
		t.Errorf("the visitor's error became %v", err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	var readErr error
	err := source.Each(ctx, in, space, nil, func(entry source.Entry) error {
		cancel()
		_, readErr = io.Copy(io.Discard, entry.Reader)
		return nil
	})
	if !errors.Is(err, context.Canceled) || !errors.Is(readErr, context.Canceled) {
		t.Errorf("after cancelling: %v from Each, %v from the reader", err, readErr)
	}

	t.Setenv("TMPDIR", "missing")
	if err := source.Each(t.Context(), in, space, nil, func(source.Entry) error { return nil }); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("without scratch space: %v", err)
	}
}

func FuzzEach(f *testing.F) {
	for _, pack := range packers {
		f.Add([]byte(pack("a.gpx", track, "p/db.sqlite3", dbMagic, "p/db.sqlite3-wal", logMagic, "b.json.gz", gzipOf(export))))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		name := filepath.Join(t.TempDir(), "a")
		check(os.WriteFile(name, content, 0o600))
		find(t, name)
	})
}

func BenchmarkSmallFiles(b *testing.B) {
	var files []string
	for i := range 1000 {
		files = append(files, fmt.Sprintf("E%d/%d.gpx", i/30, i), track)
	}
	inFolderOf(b, files...)
	b.ReportAllocs()
	for b.Loop() {
		for in := range source.Walk([]string{"."}) {
			in.Version()
			check(source.Each(b.Context(), in, nil, nil, func(entry source.Entry) error {
				_, err := io.Copy(io.Discard, entry.Reader)
				return err
			}))
		}
	}
}

func TestSharesOfAZipHaveEachEntryOnce(t *testing.T) {
	members := []string{"a.cblite2/db.sqlite3", dbMagic + "a", "bad.gpx", "x", "E9/in.zip", zipOf("c.gpx", track)}
	for i := range 9 {
		members = append(members, fmt.Sprintf("E%d/a.gpx", i), track, fmt.Sprintf("E%d/photo.bin", i), noise(500_000))
	}
	members = append(members, "a.cblite2/db.sqlite3-wal", logMagic+"log")
	inFolderOf(t, "fleet.zip", zipOf(members...), "package.zip", zipOf(append(members, "AndroidManifest.xml", "x")...), "tar.zip", tarOf(members...))
	var space scratch.Space
	defer space.Close()
	for name, wantShares := range map[string]int{"fleet.zip": 4, "package.zip": 1, "tar.zip": 1} {
		var got found
		for in := range source.Walk([]string{name}) {
			var progress int64
			shares := in.Split(t.Context())
			for _, share := range shares {
				check(source.Each(t.Context(), share, &space, func(n int64) { progress += n }, func(entry source.Entry) error {
					got.lines = append(got.lines, describe(entry))
					return nil
				}))
			}
			if len(shares) != wantShares || progress != in.Size {
				t.Errorf("%s: %d shares, progress %d of %d", name, len(shares), progress, in.Size)
			}
		}
		slices.Sort(got.lines)
		got.expect(t, slices.Sorted(slices.Values(find(t, name).lines))...)
	}
}

func TestAShareOfAZipThatChangedIsRejected(t *testing.T) {
	inFolderOf(t, "a.zip", zipOf("a.bin", noise(1<<20), "b.bin", noise(1<<20)))
	share := slices.Collect(source.Walk([]string{"a.zip"}))[0].Split(t.Context())[1]
	check(os.WriteFile("a.zip", []byte(zipOf("a.gpx", track)), 0o600))
	var got found
	check(source.Each(t.Context(), share, &scratch.Space{}, nil, func(entry source.Entry) error {
		got.lines = append(got.lines, describe(entry))
		return nil
	}))
	got.expect(t, "a.zip unreadable")
}
