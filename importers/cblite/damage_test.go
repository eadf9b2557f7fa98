package cblite

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"syscall"
	"testing"

	"crumbs/importers"
	"crumbs/model/outcome"
)

const testPageSize = 4096

func TestWhatIsNoReadableDatabaseIsNamed(t *testing.T) {
	for name, c := range map[string]struct {
		change func(file []byte) []byte
		want   *outcome.Fault
	}{
		"empty":         {func([]byte) []byte { return nil }, errEmpty},
		"text":          {func([]byte) []byte { return bytes.Repeat([]byte("text "), 99) }, errNotSQLite},
		"encrypted":     {func(b []byte) []byte { return append([]byte("sixteen key byte"), b[16:]...) }, errEncrypted},
		"cut in header": {func(b []byte) []byte { return b[:20] }, errDamaged},
		"cut in page 1": {func(b []byte) []byte { return b[:1000] }, errDamaged},
		"no schema":     {func(b []byte) []byte { clear(b[100:testPageSize]); return b }, errDamaged},
	} {
		t.Run(name, func(t *testing.T) {
			path := phone(t, 1)
			rewrite(t, path, c.change)
			wantFault(t, path, c.want)
		})
	}
}

func TestWhatIsNoFileIsUnreadable(t *testing.T) {
	dir := t.TempDir()
	check(t, syscall.Mkfifo(filepath.Join(dir, "pipe"), 0o600))
	oddWAL := phone(t, 1)
	check(t, os.Mkdir(oddWAL+walSuffix, 0o700))
	for _, path := range []string{dir, filepath.Join(dir, "absent"), filepath.Join(dir, "pipe"), oddWAL} {
		if fault, ok := errors.AsType[*outcome.Fault](newRecorder(t).read(path)); !ok || fault.Reason != outcome.Unreadable {
			t.Errorf("%s: got %v", path, fault)
		}
	}
}

func TestOtherSchemasAreRefusedWithoutBeingRun(t *testing.T) {
	const (
		replace = "DROP TABLE " + trackingTable + "; CREATE "
		endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
	)
	for sql, want := range map[string]*outcome.Fault{
		"PRAGMA user_version = 0":   errForeign,
		"PRAGMA user_version = 7":   errForeign,
		"DROP TABLE kvmeta":         errForeign,
		"PRAGMA user_version = 600": tooNew(600),
		"PRAGMA user_version = 102; CREATE TABLE docs (a); CREATE TABLE revs (a)": errTooOld,
		"DROP TABLE " + trackingTable:       errDamaged,
		"UPDATE kv_info SET body = x'7000'": errDamagedKeys,

		replace + "VIEW " + trackingTable + " AS " + endless +
			"SELECT max(i) AS key, 0 AS flags, 0 AS version, 0 AS body FROM n": errOddTable,
		replace + "TABLE " + trackingTable + " (key, flags, version, body AS (zeroblob(1e9)))":        errOddTable,
		replace + "TABLE " + trackingTable + " (key, flags, version, body, RowID)":                    errOddTable,
		replace + "TABLE " + trackingTable + " (key PRIMARY KEY, flags, version, body) WITHOUT ROWID": errOddTable,
		replace + "TABLE " + trackingTable + " (key, flags)":                                          errOddTable,
	} {
		t.Run(sql, func(t *testing.T) {
			path := phone(t, 1)
			execute(t, path, sql)
			wantFault(t, path, want)
		})
	}
}

func TestABadDocumentCostsOnlyItself(t *testing.T) {
	// Arrays of pointers to the array before, as the value of the first shared key.
	nested := func(array string, levels int) string {
		return fmt.Sprintf("x'%s7001000080%02X8003'", "600200000000"+strings.Repeat(array, levels), 2+len(array)/4)
	}
	for body, want := range map[string]*outcome.Fault{
		"substr(body, 2)":     errDamagedBody,
		"x'6000'":             errDamagedBody,
		"x'70', extra = NULL": errDamagedBody,
		fmt.Sprintf("zeroblob(%d)", importers.MaxDocumentBytes+1): errHugeBody,
		nested("60018003", 200):                                   errDeepBody,
		nested("600280048005", 60):                                errExpandingBody,
	} {
		path := phone(t, 10, 10, 10)
		execute(t, path, "UPDATE "+trackingTable+" SET body = "+body+" WHERE rowid = 2;"+
			"INSERT INTO kv_default SELECT * FROM "+trackingTable+" WHERE rowid = 2;"+
			"UPDATE kv_default SET key = 'user:1'")
		r := mustRead(t, path)
		if len(r.documents) != 2 || len(r.rejected) != 1 || r.rejected[idOf(1)] != want || r.passedOver[outcome.NotTracking] != 1 {
			t.Errorf("%.30s: %d documents, rejected %v, passed over %d", body, len(r.documents), r.rejected, r.passedOver.Total())
		}
	}
}

func TestALostPageCostsOnlyTheDocumentsOnIt(t *testing.T) {
	path := phone(t, slices.Repeat([]int{5, 40, 300}, 4)...)
	whole, want := contentOf(t, path), mustRead(t, path).documents
	var refused, rejected, altered int
	for page := testPageSize; page < len(whole); page += testPageSize {
		rewrite(t, path, func([]byte) []byte {
			damaged := bytes.Clone(whole)
			clear(damaged[page : page+testPageSize])
			return damaged
		})
		r := newRecorder(t)
		if r.read(path) != nil {
			refused++
			continue
		}
		rejected += len(r.rejected)
		for id, doc := range want {
			if r.documents[id] == nil && r.rejected[id] == nil {
				t.Errorf("page at %d: %s vanished", page, id)
			} else if r.rejected[id] == nil && !reflect.DeepEqual(r.documents[id], doc) {
				altered++
			}
		}
	}
	// Only the pages of the shared keys cost the whole file.
	if refused > 6 || rejected == 0 || rejected > 4*len(want) || altered != 0 {
		t.Errorf("%d files refused, %d documents rejected, %d altered", refused, rejected, altered)
	}
}

func TestATableThatLeadsToOnePageAgainAndAgainIsReadOnce(t *testing.T) {
	path := phone(t, 1, 1)
	rewrite(t, path, func(file []byte) []byte {
		// The table's only page moves under a tower of pages with 200 ways down each.
		const levels, ways, cellBytes, interiorPage = 10, 200, 5, 0x05
		rootAt := 0
		for at := 0; at < len(file); at += testPageSize {
			if page := file[at : at+testPageSize]; page[0] == 0x0D && bytes.Contains(page, []byte(idOf(0))) {
				rootAt = at
			}
		}
		page := bytes.Clone(file[rootAt : rootAt+testPageSize])
		for range levels {
			file = append(file, page...)
			below, cellAt := uint32(len(file)/testPageSize), uint16(testPageSize-cellBytes)
			page = binary.BigEndian.AppendUint16([]byte{interiorPage, 0, 0, 0, ways}, cellAt)
			page = binary.BigEndian.AppendUint32(append(page, 0), below)
			page = append(page, bytes.Repeat(binary.BigEndian.AppendUint16(nil, cellAt), ways)...)
			page = append(page, make([]byte, int(cellAt)-len(page))...)
			page = append(binary.BigEndian.AppendUint32(page, below), 9)
		}
		copy(file[rootAt:], page)
		binary.BigEndian.PutUint32(file[28:], uint32(len(file)/testPageSize))
		return file
	})
	if r := mustRead(t, path); len(r.documents) != 2 || !slices.Equal(r.batches, []int{2}) {
		t.Errorf("got %d documents in batches %v", len(r.documents), r.batches)
	}
}

func TestAFileCutShortGivesOnlyWholeDocumentsAndSaysSo(t *testing.T) {
	path := unpack(t, "point-by-point")
	whole, want := contentOf(t, path), expected(t, path)
	salvaged := 0
	for size := len(whole) - 1; size > 0; size -= 3001 {
		check(t, os.Truncate(path, int64(size)))
		r := newRecorder(t)
		if err := r.read(path); err == nil && len(r.rejected) == 0 && len(r.documents) != len(want) {
			t.Errorf("at %d bytes, documents vanished", size)
		}
		for id, doc := range r.documents {
			salvaged++
			if !reflect.DeepEqual(doc, want[id]) {
				t.Errorf("at %d bytes, %s is altered", size, id)
			}
		}
	}
	if salvaged == 0 {
		t.Error("nothing was salvaged")
	}
}

func TestADamagedWALIsNotTakenForAShortOne(t *testing.T) {
	for _, at := range []int{0, 9, 17, 25, 32 + 9, 32 + 24 + 100, 50_000} {
		path := unpack(t, "wal-only")
		rewrite(t, path+walSuffix, func(b []byte) []byte { b[at] ^= 0x40; return b })
		wantFault(t, path, errDamagedWAL)
	}
}

func TestAnUnfinishedCommitIsLeftOut(t *testing.T) {
	path := unpack(t, "wal-only")
	rewrite(t, path+walSuffix, func(b []byte) []byte { return append(b, b[32:3000]...) })
	if !reflect.DeepEqual(mustRead(t, path).documents, expected(t, path)) {
		t.Error("the documents differ")
	}
}

func TestRandomDamageGivesAtWorstAFault(t *testing.T) {
	path := unpack(t, "plain")
	whole, random := contentOf(t, path), rand.New(rand.NewPCG(1, 2))
	for round := range 300 {
		damaged := bytes.Clone(whole)
		for range 30 {
			// The start of a page holds its structure.
			at := random.IntN(len(whole)/testPageSize)*testPageSize + random.IntN(1<<random.IntN(13))
			damaged[at] = byte(random.Uint32())
		}
		check(t, os.WriteFile(path, damaged, 0o600))
		err := newRecorder(t).read(path)
		if _, isFault := errors.AsType[*outcome.Fault](err); err != nil && !isFault {
			t.Fatalf("round %d: %v", round, err)
		}
	}
}
