package cblite_test

import (
	"path/filepath"
	"testing"
	"time"

	"crumbs/importers"
	"crumbs/importers/cblite"
	"crumbs/importers/scratch"
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/phones"
	"crumbs/pipeline/sample"
)

// lastDays is a sink that wants the ids from one on, and the last few bodies.
type lastDays struct {
	fromID         string
	bodies, points int
}

func (s *lastDays) Document(_ importers.Place, doc *day.Export) error {
	s.points += len(doc.Points)
	return nil
}

func (s *lastDays) Fingerprinted(at importers.Place, doc *day.Export, _ importers.Fingerprint) error {
	return s.Document(at, doc)
}

func (*lastDays) PassOver(outcome.Reason)                {}
func (*lastDays) Reject(importers.Place, *outcome.Fault) {}
func (s *lastDays) WantsID(id string) bool               { return id >= s.fromID }

func (s *lastDays) WantsBodies(bodies []importers.Fingerprint) ([]bool, error) {
	wanted := make([]bool, len(bodies))
	for i := range wanted {
		wanted[i] = i >= len(bodies)-s.bodies
	}
	return wanted, nil
}

func BenchmarkReadPhone(b *testing.B) {
	const today, points = day.Date(20_000), 850
	for _, c := range []struct {
		name          string
		days, changed int
	}{{"month", 30, 30}, {"one new day", 30, 1}, {"two years mostly expired", 730, 30}} {
		b.Run(c.name, func(b *testing.B) {
			dir := filepath.Join(b.TempDir(), "phone.cblite2")
			err := cblite.Write(dir, func(yield func(day.Document) bool) {
				for date := today - day.Date(c.days); date < today; date++ {
					if !yield(sample.Day(1, day.ID{Date: date, Employee: "E-1"}, points, time.UTC)) {
						return
					}
				}
			})
			if err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				sink := lastDays{fromID: day.ID{Date: today - 30}.String(), bodies: c.changed}
				err := cblite.Read(b.Context(), filepath.Join(dir, cblite.FileName), new(scratch.Space), &sink)
				if err != nil || sink.points != c.changed*points {
					b.Fatalf("%d points, %v", sink.points, err)
				}
			}
		})
	}
}

func (*lastDays) Phone(*phones.Database) {}
