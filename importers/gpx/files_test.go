package gpx

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"crumbs/model/day"
	"crumbs/model/outcome"
)

func readAll(input []byte) (fixes []day.Fix, file File, err error) {
	file, err = Read(bytes.NewReader(input), func(fix *day.Fix) { fixes = append(fixes, *fix) })
	return fixes, file, err
}

func contents(tb testing.TB, path string) []byte {
	tb.Helper()
	input, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return input
}

func casePaths(tb testing.TB) []string {
	tb.Helper()
	paths, err := filepath.Glob("testdata/*.gpx")
	if err != nil || len(paths) == 0 {
		tb.Fatalf("no cases: %v", err)
	}
	return paths
}

// usable keeps the last usable fix of each second, in time order.
func usable(fixes []day.Fix) (kept [][3]float64) {
	settings := day.Settings{Now: 1_800_000_000, ThresholdM: 100}
	bySecond := map[int64][3]float64{}
	for _, fix := range fixes {
		if settings.Unusable(&fix) == outcome.None {
			bySecond[fix.Time] = [3]float64{float64(fix.Time), fix.Lat, fix.Lon}
		}
	}
	for _, second := range slices.Sorted(maps.Keys(bySecond)) {
		kept = append(kept, bySecond[second])
	}
	return kept
}

func TestCasesGiveTheirExpectedFixes(t *testing.T) {
	for _, path := range casePaths(t) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var want struct {
				Outcome string       `json:"outcome"`
				Fixes   [][3]float64 `json:"fixes"`
			}
			if err := json.Unmarshal(contents(t, strings.TrimSuffix(path, "gpx")+"json"), &want); err != nil {
				t.Fatal(err)
			}
			input := contents(t, path)
			fixes, file, err := readAll(input)
			kept, result := usable(fixes), "ok"
			if err != nil || len(kept) == 0 {
				result = "refused"
			} else if file.CutShort || file.Damaged {
				result = "partial"
			}
			if result != want.Outcome || !slices.Equal(kept, want.Fixes) {
				t.Errorf("got %s %v (%v), want %s %v", result, kept, err, want.Outcome, want.Fixes)
			}
			if Sniff(input) != (err == nil) {
				t.Errorf("Sniff = %v, but Read gave %v", Sniff(input), err)
			}
		})
	}
}

func TestFilesOfRealProducersGiveTheirCounts(t *testing.T) {
	const folder = "../../../shared/gpx/public"
	counts, err := os.ReadFile(filepath.Join(folder, "counts.tsv"))
	if err != nil {
		t.Skip("the public GPX files are absent")
	}
	table := csv.NewReader(bytes.NewReader(counts))
	table.Comma = '\t'
	rows, err := table.ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range rows[1:] {
		input := contents(t, filepath.Join(folder, row[0]))
		fixes, file, err := readAll(input)
		var times []int64
		for _, fix := range fixes {
			if fix.HasTime {
				times = append(times, fix.Time)
			}
		}
		if err != nil || file.CutShort || file.Damaged || len(times) == 0 || !Sniff(input[:min(len(input), 4096)]) {
			t.Fatalf("%s: %d timed fixes, %+v, %v", row[0], len(times), file, err)
		}
		if got, want := fmt.Sprint(len(times), slices.Min(times), slices.Max(times)), strings.Join(row[2:], " "); got != want {
			t.Errorf("%s: count, first and last are %s, want %s", row[0], got, want)
		}
	}
}
