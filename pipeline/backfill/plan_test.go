package backfill

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"crumbs/importers/source"
	"crumbs/model/retention"
	"crumbs/pipeline/ingest"
)

func pathsOf(inputs []source.Input) (paths []string) {
	for _, input := range inputs {
		paths = append(paths, input.Path)
	}
	return paths
}

func TestCutPutsEveryInputInOneBatchOfBoundedWeight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var inputs, got []source.Input
		for i, size := range rapid.SliceOfN(rapid.Int64Range(0, 2*maxBatchWeight), 0, 200).Draw(t, "sizes") {
			inputs = append(inputs, source.Input{Path: fmt.Sprint(i, []string{".gpx", ".json"}[i%2]), Size: size})
		}
		for _, b := range new(plan).cut(inputs, rapid.IntRange(1, 20).Draw(t, "workers")) {
			var weight int64
			for _, input := range b.Inputs[:len(b.Inputs)-1] {
				weight += weightOf(input)
			}
			if weight >= maxBatchWeight {
				t.Fatalf("a batch weighed %d before its last input", weight)
			}
			got = append(got, b.Inputs...)
		}
		if !slices.Equal(pathsOf(got), pathsOf(inputs)) {
			t.Fatalf("the batches hold %v", pathsOf(got))
		}
	})
}

func TestCutMakesEnoughBatchesForTheWorkers(t *testing.T) {
	for _, c := range []struct{ inputs, workers, want int }{{0, 1, 0}, {10, 8, 1}, {2100, 1, 3}, {2100, 2, 7}, {2100, 4, 15}} {
		if got := len(new(plan).cut(make([]source.Input, c.inputs), c.workers)); got != c.want {
			t.Errorf("%+v: got %d batches", c, got)
		}
	}
}

func TestByDateGroupsByTheLastDateInThePath(t *testing.T) {
	want := []string{"phone.json", "b/2026-03-01.gpx", "2026-09-09/a/2026-03-01.gpx", "a/2026-03-02.gpx"}
	got := pathsOf(byDate([]source.Input{{Path: want[3]}, {Path: want[1]}, {Path: want[0]}, {Path: want[2]}}))
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestOnlyTheSameCommandHasTheSameToken(t *testing.T) {
	c, err := newCodec(new(retention.Key))
	if err != nil {
		t.Fatal(err)
	}
	token := func(options ingest.Options, paths ...string) retention.Token {
		p, err := newPlan(c, Request{Paths: paths, Options: options})
		if err != nil {
			t.Fatal(err)
		}
		return p.token
	}
	dir := t.TempDir()
	t.Chdir(dir)
	var none ingest.Options
	if want := token(none, "fleet"); token(none, "./fleet/") != want || token(none, filepath.Join(dir, "fleet")) != want {
		t.Error("another spelling of the path gives another token")
	}
	distinct := map[retention.Token]bool{
		token(none, "fleet"): true, token(none, "other"): true, token(none, "fleet", "other"): true,
		token(ingest.Options{Employee: "E-1"}, "fleet"): true, token(ingest.Options{FromFolder: true}, "fleet"): true,
		token(ingest.Options{Zone: time.UTC}, "fleet"): true,
	}
	if len(distinct) != 6 {
		t.Errorf("6 commands have %d tokens", len(distinct))
	}
}

func TestAPhonesVersionChangesWithItsLog(t *testing.T) {
	dir := t.TempDir()
	input := source.Input{Path: dir, Files: []string{filepath.Join(dir, "db"), filepath.Join(dir, "db-wal")}}
	seen := map[string]bool{}
	for i, file := range []string{"db", "db-wal", "db-wal"} {
		if err := os.WriteFile(filepath.Join(dir, file), make([]byte, i), 0o600); err != nil {
			t.Fatal(err)
		}
		seen[string(input.Stamp())] = true
	}
	if len(seen) != 3 {
		t.Errorf("3 states have %d versions", len(seen))
	}
}
