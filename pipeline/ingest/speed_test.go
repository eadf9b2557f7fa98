package ingest

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"crumbs/importers/source"
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/pipeline/sample"
)

// BenchmarkDryRun does all that an import does but talk to a server. `make profile`
// records it, so that the compiler knows what to optimize.
func BenchmarkDryRun(b *testing.B) {
	const people, days, points, fixes = 6, 25, 850, 8 * 3600
	dir, today := b.TempDir(), day.DateOf(time.Now(), time.UTC)
	write := func(name string, content func(io.Writer) error) {
		path := filepath.Join(dir, name)
		check(b, os.MkdirAll(filepath.Dir(path), 0o700))
		file, err := os.Create(path)
		check(b, err)
		out := bufio.NewWriter(file)
		check(b, content(out))
		check(b, out.Flush())
		check(b, file.Close())
	}
	for person := range people {
		employee := fmt.Sprint("E-", person)
		var documents []day.Document
		for age := range day.Date(days) {
			documents = append(documents, sample.Day(1, day.ID{Date: today - 1 - age, Employee: employee}, points, time.UTC))
		}
		write(filepath.Join("gpx", employee, "a.gpx"), func(w io.Writer) error {
			return sample.WriteGPX(w, uint64(person), (today - 2).UTC(), fixes, time.UTC)
		})
		write(filepath.Join("json", employee+".jsonl"), func(w io.Writer) error { return sample.WriteJSONLines(w, slices.Values(documents)) })
		check(b, sample.WritePhone(filepath.Join(dir, "phones", employee+source.DatabaseExt), slices.Values(documents)))
	}
	for _, format := range []string{"gpx", "phones", "json"} {
		b.Run(format, func(b *testing.B) {
			inputs := source.Walk([]string{filepath.Join(dir, format)})
			for b.Loop() {
				summary, err := Run(b.Context(), nil, inputs, Options{FromFolder: true, Zone: time.UTC, DryRun: true})
				if err != nil || summary.Files[outcome.Imported] != people {
					b.Fatal(summary.Problems, err)
				}
			}
		})
	}
}
