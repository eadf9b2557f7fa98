package cblite

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/ncruces/go-sqlite3"

	"crumbs/importers"
	"crumbs/importers/scratch"
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/phones"
)

// recorder is a sink that keeps what it is given, documents as parsed JSON.
type recorder struct {
	t            testing.TB
	wantsID      func(id string) bool
	wantsBody    func(importers.Fingerprint) bool
	documents    map[string]map[string]any
	fingerprints map[string]importers.Fingerprint
	passedOver   outcome.Counts
	rejected     map[string]*outcome.Fault
	batches      []int
}

func newRecorder(tb testing.TB) *recorder {
	tb.Helper()
	return &recorder{
		t:            tb,
		wantsID:      func(string) bool { return true },
		wantsBody:    func(importers.Fingerprint) bool { return true },
		documents:    map[string]map[string]any{},
		fingerprints: map[string]importers.Fingerprint{},
		rejected:     map[string]*outcome.Fault{},
	}
}

func (r *recorder) Document(at importers.Place, doc *day.Export) error {
	members := map[string]any{"_id": doc.ID}
	for _, field := range doc.Fields {
		var value any
		if err := json.Unmarshal(field.Value, &value); err != nil {
			r.t.Errorf("%s: field %s: %v", at.ID, field.Name, err)
		}
		members[field.Name] = value
	}
	if doc.HasTracking {
		tracking := map[string]any{}
		for _, p := range doc.Points {
			tracking[strconv.FormatInt(p.Time, 10)] = []any{p.Lat, p.Lon}
		}
		members["tracking"] = tracking
	}
	r.documents[at.ID] = members
	return nil
}

func (r *recorder) Fingerprinted(at importers.Place, doc *day.Export, body importers.Fingerprint) error {
	r.fingerprints[at.ID] = body
	return r.Document(at, doc)
}

func (r *recorder) PassOver(why outcome.Reason) { r.passedOver[why]++ }

func (r *recorder) Reject(at importers.Place, fault *outcome.Fault) { r.rejected[at.ID] = fault }

func (r *recorder) WantsID(id string) bool { return r.wantsID(id) }

func (r *recorder) WantsBodies(bodies []importers.Fingerprint) ([]bool, error) {
	r.batches = append(r.batches, len(bodies))
	wanted := make([]bool, len(bodies))
	for i, body := range bodies {
		wanted[i] = r.wantsBody(body)
	}
	return wanted, nil
}

func (r *recorder) read(path string) error {
	var space scratch.Space
	err := Read(r.t.Context(), path, &space, r)
	check(r.t, space.Close())
	return err
}

func mustRead(t *testing.T, path string) *recorder {
	t.Helper()
	r := newRecorder(t)
	check(t, r.read(path))
	return r
}

func check(tb testing.TB, err error) {
	tb.Helper()
	if err != nil {
		tb.Fatal(err)
	}
}

func wantFault(t *testing.T, path string, want *outcome.Fault) {
	t.Helper()
	err := newRecorder(t).read(path)
	if got, ok := errors.AsType[*outcome.Fault](err); !ok || *got != *want {
		t.Errorf("got %v, want %v", err, want)
	}
}

// unpack copies one of the invented cases, which Couchbase Lite's own engine
// wrote, and gives the path of its database.
func unpack(tb testing.TB, name string) string {
	tb.Helper()
	cases, err := zip.OpenReader("testdata/cases.zip")
	check(tb, err)
	defer func() { check(tb, cases.Close()) }()
	files, err := fs.Sub(cases, name)
	check(tb, err)
	dir := tb.TempDir()
	check(tb, os.CopyFS(dir, files))
	return databaseIn(tb, dir)
}

func databaseIn(tb testing.TB, caseDir string) string {
	tb.Helper()
	paths, err := filepath.Glob(filepath.Join(caseDir, "*.cblite2", FileName))
	if err != nil || len(paths) != 1 {
		tb.Fatalf("databases in %s: %v, %v", caseDir, paths, err)
	}
	return paths[0]
}

// expected reads the documents that the engine finds in a case's database.
func expected(t *testing.T, databasePath string) map[string]map[string]any {
	t.Helper()
	documents := map[string]map[string]any{}
	for _, name := range []string{"expected.jsonl", "expected-default.jsonl"} {
		text, err := os.ReadFile(filepath.Join(databasePath, "..", "..", name))
		if name != "expected.jsonl" && errors.Is(err, fs.ErrNotExist) {
			continue
		}
		check(t, err)
		for line := range bytes.Lines(text) {
			var doc map[string]any
			check(t, json.Unmarshal(line, &doc))
			id, _ := doc["_id"].(string)
			documents[id] = doc
		}
	}
	return documents
}

func execute(tb testing.TB, path, sql string) {
	tb.Helper()
	conn, err := sqlite3.Open(path)
	check(tb, err)
	check(tb, errors.Join(conn.Exec("PRAGMA synchronous = off;"+sql), conn.Close()))
}

func contentOf(tb testing.TB, path string) []byte {
	tb.Helper()
	content, err := os.ReadFile(path)
	check(tb, err)
	return content
}

func rewrite(tb testing.TB, path string, change func([]byte) []byte) {
	tb.Helper()
	check(tb, os.WriteFile(path, change(contentOf(tb, path)), 0o600))
}

func (*recorder) Phone(*phones.Database) {}
