package source_test

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"os"
	"reflect"
	"slices"
	"syscall"
	"testing"
	"time"

	"crumbs/importers/source"
)

func TestContentDecidesAndNamesClaim(t *testing.T) {
	inFolderOf(t,
		"in/.DS_Store", "x", "in/._a.gpx", "x", "in/E1/deep/a.txt", track, "in/__MACOSX/a.gpx", track,
		"in/bad-first-line.JSONL", "oops\n"+export, "in/db.sqlite3", "text", "in/empty.GPX", "", "in/empty.json", "", "in/empty.zip", "",
		"in/export.gpx", export, "in/late-root.gpx", "<!--", "in/notes.txt", "hello", "in/old.log.gz", gzipOf("hello"),
		"in/plain.gz", "hello", "in/sheet", zipOf("[Content_Types].xml", "", "a.json", export), "in/sheet.xlsx", zipOf("a.json", export),
		"in/thumbs.db", dbMagic+"thumbs", "in/x.gpx.gz", gzipOf(track), "in/x.json.zst", zstdOf(export))
	find(t, "in/").expect(t,
		"in/.DS_Store other", "in/._a.gpx other", "in/E1/deep/a.txt [E1] gpx?", "in/__MACOSX/a.gpx [__MACOSX] other",
		"in/bad-first-line.JSONL json", "in/db.sqlite3 wrong-format", "in/empty.GPX wrong-format", "in/empty.json json", "in/empty.zip wrong-format",
		"in/export.gpx json", "in/late-root.gpx gpx", "in/notes.txt other", "in/old.log.gz other",
		"in/plain.gz wrong-format", "in/sheet other", "in/sheet.xlsx other",
		"in/thumbs.db phone? thumbs", "in/x.gpx.gz gpx", "in/x.json.zst json")
}

func TestDatabaseOnDiskIsOneEntryWithItsLog(t *testing.T) {
	inFolderOf(t,
		"in/E1/a.cblite2/db.sqlite3", dbMagic+"a", "in/E1/a.cblite2/db.sqlite3-wal", logMagic+"a", "in/E1/a.cblite2/db.sqlite3-shm", "x",
		"in/E1/a.cblite2/Attachments/1.blob", export, "in/E1/a.cblite2/stray.gpx", track,
		"in/b.cblite2/b.cblite2/db.sqlite3", dbMagic+"b",
		"in/bare/db.sqlite3", dbMagic+"c", "in/bare/db.sqlite3-shm", "x", "in/bare/db.sqlite3-wal", logMagic+"c",
		"in/gz.cblite2/db.sqlite3.gz", gzipOf(dbMagic+"d"), "in/gz.cblite2/db.sqlite3-wal.gz", gzipOf(logMagic+"d"),
		"in/hollow.cblite2/db.sqlite3-shm", "x",
		"in/junk.cblite2/db.sqlite3", "junk", "in/junk.cblite2/db.sqlite3-wal", logMagic,
		"in/lone/db.sqlite3-wal", logMagic, "in/my", "text", "in/my-journal", "text")
	find(t, "in").expect(t,
		"in/E1/a.cblite2 [E1] phone a a", "in/E1/a.cblite2/stray.gpx [E1] gpx", "in/b.cblite2/b.cblite2 phone b",
		"in/bare/db.sqlite3 [bare] phone c c", "in/gz.cblite2 phone d d", "in/hollow.cblite2 wrong-format", "in/junk.cblite2 wrong-format",
		"in/lone/db.sqlite3-wal [lone] wrong-format", "in/my other", "in/my-journal other")
	find(t, "in/bare/db.sqlite3-wal", "in/bare/db.sqlite3", "in/bare/db.sqlite3-shm").expect(t, "in/bare/db.sqlite3 phone c c")
	find(t, "in/gz.cblite2/db.sqlite3.gz").expect(t, "in/gz.cblite2 phone d d")
}

func TestLinksPipesAndRepeats(t *testing.T) {
	inFolderOf(t, "in/E1/a.gpx", track, "in/E2/b.gpx", track, "out/c.gpx", track, "out/p.cblite2/db.sqlite3", dbMagic+"p")
	for link, target := range map[string]string{
		"in/A": "E1", "in/E1/again.gpx": "a.gpx", "in/E1/loop": "..", "in/E2/shared.gpx": "../E1/a.gpx", "in/c.gpx": "../out/c.gpx",
		"in/dangling": "nowhere", "in/elsewhere": "../out", "in/p.cblite2": "../out/p.cblite2", "in/self": "self",
	} {
		check(os.Symlink(target, link))
	}
	check(os.Symlink(".", "in/E2/loop.cblite2"))
	check(syscall.Mkfifo("in/pipe", 0o600))
	check(syscall.Mkfifo("in/pipe.gpx", 0o600))
	find(t, "in", "in/E1/a.gpx", "./in", "missing").expect(t,
		"in/E1/a.gpx [E1] gpx", "in/E2/b.gpx [E2] gpx", "in/E2/shared.gpx [E2] gpx", "in/c.gpx gpx",
		"in/dangling unreadable", "in/elsewhere unreadable", "in/p.cblite2 phone p", "in/pipe other", "in/pipe.gpx unreadable",
		"in/self unreadable", "missing unreadable")
}

func TestSnapshotsThatShareADatabaseAreBothRead(t *testing.T) {
	inFolderOf(t, "1.cblite2/db.sqlite3", dbMagic+"a", "1.cblite2/db.sqlite3-wal", logMagic+"1", "2.cblite2/db.sqlite3-wal", logMagic+"2")
	check(os.Link("1.cblite2/db.sqlite3", "2.cblite2/db.sqlite3"))
	find(t, "1.cblite2", "2.cblite2", "1.cblite2").expect(t, "1.cblite2 phone a 1", "2.cblite2 phone a 2")
}

func TestFolderThatCannotBeListed(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root can list any folder")
	}
	inFolderOf(t)
	check(os.Mkdir("locked", 0))
	find(t, "locked").expect(t, "locked unreadable")
}

func TestNamedPipeIsReadOrAbandoned(t *testing.T) {
	inFolderOf(t)
	check(syscall.Mkfifo("pipe", 0o600))
	go func() { check(os.WriteFile("pipe", []byte(zipOf("a.gpx", track)), 0o600)) }()
	find(t, "pipe").expect(t, "pipe/a.gpx gpx")

	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if err := source.Each(ctx, source.Input{Path: "pipe"}, nil, nil, nil); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("with no writer: %v", err)
	}
}

func TestInputSurvivesGob(t *testing.T) {
	inFolderOf(t, "E1/a.cblite2/db.sqlite3", dbMagic, "E1/a.cblite2/db.sqlite3-wal", logMagic)
	inputs := slices.Collect(source.Walk([]string{"."}))
	var back []source.Input
	var sent bytes.Buffer
	check(gob.NewEncoder(&sent).Encode(inputs))
	check(gob.NewDecoder(&sent).Decode(&back))
	if len(inputs) != 1 || inputs[0].Size != int64(len(dbMagic+logMagic)) || !reflect.DeepEqual(inputs, back) {
		t.Errorf("%+v came back as %+v", inputs, back)
	}
}

func TestStampFollowsDatabaseAndLog(t *testing.T) {
	inFolderOf(t, "a.cblite2/db.sqlite3", dbMagic)
	in := slices.Collect(source.Walk([]string{"."}))[0]
	settled := func() []byte {
		for range 500 {
			if stamp, ok := in.Version(); ok {
				return stamp
			}
			time.Sleep(10 * time.Millisecond)
		}
		t.Fatal("the stamp never came to be trusted")
		return nil
	}
	last := settled()
	if !bytes.Equal(last, settled()) {
		t.Error("the stamp changed by itself")
	}
	for _, name := range []string{"db.sqlite3", "db.sqlite3-wal", "db.sqlite3-wal"} {
		start := time.Now()
		check(os.WriteFile("a.cblite2/"+name, []byte(dbMagic), 0o600))
		if _, ok := in.Version(); ok && time.Since(start) < 5*time.Millisecond {
			t.Errorf("trusted just after %s changed", name)
		}
		check(os.Chtimes("a.cblite2/"+name, time.Unix(1, 0), time.Unix(1, 0)))
		stamp := settled()
		if bytes.Equal(stamp, last) {
			t.Errorf("the stamp missed a change of %s", name)
		}
		last = stamp
	}
	for _, path := range []string{".", "missing"} {
		if _, ok := (source.Input{Path: path}).Version(); ok {
			t.Errorf("%s has a stamp", path)
		}
	}
}
