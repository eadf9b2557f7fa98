package cblite

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/ncruces/go-sqlite3"

	"crumbs/importers"
	"crumbs/importers/scratch"
	"crumbs/model/day"
)

const trackingTable = `"kv_.field.tracking"`

func inventedDay(n, points int) day.Document {
	doc := day.Document{
		ID: day.ID{Date: day.Date(20_000 + n), Employee: "E-1"}, Email: "e-1@example.com", ThresholdM: 100,
		Created: day.Stamp{DT: 1, Ver: "1", By: "a"}, Updated: day.Stamp{DT: 2, Ver: "2", By: "b"},
	}
	doc.ExpiresAt = doc.ID.Date.Expiry(30, time.UTC)
	for i := range points {
		doc.Points = append(doc.Points,
			day.Point{Time: doc.ID.Date.UTC().Unix() + int64(10*i), Lat: 41 + float64(i)/1000, Lon: -72.123456789 - float64(n)/100})
	}
	return doc
}

func idOf(n int) string { return inventedDay(n, 0).ID.String() }

// phone writes a day for each of the numbers of points.
func phone(tb testing.TB, points ...int) string {
	tb.Helper()
	dir := filepath.Join(tb.TempDir(), "phone.cblite2")
	check(tb, Write(dir, func(yield func(day.Document) bool) {
		for n := 0; n < len(points) && yield(inventedDay(n, points[n])); n++ {
		}
	}))
	return filepath.Join(dir, FileName)
}

func TestWrittenDaysComeBackWhole(t *testing.T) {
	points := []int{0, 1, 850, 2047, 1200, 2048, day.MaxPoints, 300}
	got := mustRead(t, phone(t, points...))
	for n, count := range points {
		doc := inventedDay(n, count)
		var want map[string]any
		check(t, json.Unmarshal(doc.AppendExport(nil), &want))
		if !reflect.DeepEqual(got.documents[idOf(n)], want) {
			t.Errorf("the day of %d points differs", count)
		}
	}
}

func TestTheInputIsLeftAsItWasAndNoCopyStays(t *testing.T) {
	state := func(dir string) map[string]string {
		files := map[string]string{}
		entries, err := os.ReadDir(dir)
		check(t, err)
		for _, entry := range entries {
			files[entry.Name()] = string(contentOf(t, filepath.Join(dir, entry.Name())))
		}
		return files
	}
	for name, spaces := range map[string]int{"plain": 0, "wal-only": 1} {
		path, temp := unpack(t, name), t.TempDir()
		t.Setenv("TMPDIR", temp)
		before := state(filepath.Dir(path))
		var space scratch.Space
		check(t, Read(t.Context(), path, &space, newRecorder(t)))
		made, _ := filepath.Glob(filepath.Join(temp, "*"))
		left, _ := filepath.Glob(filepath.Join(temp, "*", "*"))
		if !maps.Equal(before, state(filepath.Dir(path))) || len(made) != spaces || len(left) != 0 {
			t.Errorf("%s: the input changed, or %v and %v were made", name, made, left)
		}
		check(t, space.Close())
	}
}

func TestTheWALIsFoundThroughALinkWithAnOddName(t *testing.T) {
	path := unpack(t, "wal-only")
	link := filepath.Join(t.TempDir(), "a b?mode=rw#%41.db")
	check(t, os.Symlink(path, link))
	if !reflect.DeepEqual(mustRead(t, link).documents, expected(t, path)) {
		t.Error("the documents differ")
	}
}

func TestADatabaseThatLiesWhollyInItsWALIsRead(t *testing.T) {
	source, path := phone(t, 5, 900), filepath.Join(t.TempDir(), FileName)
	conn, err := sqlite3.Open(path)
	check(t, err)
	defer conn.Close()
	check(t, conn.Exec("PRAGMA journal_mode = wal"))
	check(t, conn.Restore("main", source))
	if len(contentOf(t, path)) != 4096 || !reflect.DeepEqual(mustRead(t, path).documents, mustRead(t, source).documents) {
		t.Error("the documents differ, or were not only in the WAL")
	}
}

func TestTheSinkChoosesWhatIsDecoded(t *testing.T) {
	path := phone(t, 10, 10, 10)
	known := mustRead(t, path).fingerprints[idOf(1)]
	r := newRecorder(t)
	r.wantsID = func(id string) bool { return id != idOf(0) }
	r.wantsBody = func(body importers.Fingerprint) bool { return body != known }
	check(t, r.read(path))
	if len(r.documents) != 1 || r.documents[idOf(2)] == nil || !slices.Equal(r.batches, []int{2}) {
		t.Errorf("got %d documents in batches %v", len(r.documents), r.batches)
	}
}

func TestALongHistoryComesInBoundedBatches(t *testing.T) {
	for _, points := range [][]int{slices.Repeat([]int{1}, batchDocuments+1), slices.Repeat([]int{day.MaxPoints}, 30)} {
		if r := mustRead(t, phone(t, points...)); len(r.documents) != len(points) || len(r.batches) != 2 {
			t.Errorf("got %d of %d documents in batches %v", len(r.documents), len(points), r.batches)
		}
	}
}

func TestAFingerprintChangesWithWhatDecidesTheDocument(t *testing.T) {
	fingerprintAfter := func(sql string) importers.Fingerprint {
		path := phone(t, 10)
		execute(t, path, sql)
		var fingerprint importers.Fingerprint
		r := newRecorder(t)
		r.wantsBody = func(body importers.Fingerprint) bool {
			fingerprint = body
			return false
		}
		check(t, r.read(path))
		return fingerprint
	}
	original := fingerprintAfter("")
	if fingerprintAfter("UPDATE "+trackingTable+" SET flags = 0x10008, sequence = 9, extra = x'00'") != original {
		t.Error("a push to the server changed the fingerprint")
	}
	for _, sql := range []string{
		"UPDATE " + trackingTable + " SET key = key || 'x'",
		"UPDATE " + trackingTable + " SET body = x'7000'",
		"UPDATE " + trackingTable + " SET extra = NULL",
		"UPDATE kv_info SET body = x'6002416E41708003'",
	} {
		if fingerprintAfter(sql) == original {
			t.Errorf("the same fingerprint after %s", sql)
		}
	}
}

func TestAFileThatIsWrittenToMeanwhileGivesNoDocument(t *testing.T) {
	path := phone(t, 10, 10)
	r := newRecorder(t)
	r.wantsID = func(string) bool {
		check(t, os.Chtimes(path, time.Time{}, time.Now().Add(time.Hour)))
		return true
	}
	if err := r.read(path); !errors.Is(err, errChanged) || len(r.documents) != 0 {
		t.Errorf("got %v and %d documents", err, len(r.documents))
	}
}

func TestCancellingIsNoFaultOfTheFile(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := newRecorder(t)
	r.wantsID = func(string) bool {
		cancel()
		return true
	}
	if err := Read(ctx, phone(t, 10, 10), new(scratch.Space), r); !errors.Is(err, context.Canceled) || len(r.rejected) != 0 {
		t.Errorf("got %v and rejections %v", err, r.rejected)
	}
}

func TestSniffKnowsPlainAndEncryptedDatabases(t *testing.T) {
	for head, want := range map[string]bool{
		sqliteMagic: true,
		"sixteen key byte\x10\x00\x02\x02\x0C\x40\x20\x20": true,
		"a line of text with a@  in it":                    false,
		"SQLite":                                           false,
		"":                                                 false,
	} {
		if Sniff([]byte(head)) != want {
			t.Errorf("%q: want %v", head, want)
		}
	}
}
