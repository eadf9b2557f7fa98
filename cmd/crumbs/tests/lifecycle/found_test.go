package lifecycle_test

import (
	"testing"
	"time"
)

// These are sequences that once failed, cut down to what matters.

func TestWhatEndsAWaitOutsideTheTableLeavesItsLatenessOnRecord(t *testing.T) {
	lateBackfill := func(s *site) {
		s.orderErasure(people[0])
		s.wait(2 * oneDay)
		s.pauseBackfillOf(part{day: day{people[0], s.today()}, gpx: true})
		s.wait(26 * time.Hour)
	}
	for name, sequence := range map[string][]func(*site){
		"a backfill is purged":       {lateBackfill, (*site).purge},
		"a backfill is resumed":      {lateBackfill, (*site).resumeBackfill},
		"a temporary file is purged": {(*site).killImport, func(s *site) { s.wait(32 * oneDay) }, (*site).purge},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSite(t, 1)
			for _, do := range sequence {
				do(s)
			}
			s.ask([]int{4}, "report", "--from", s.lifetime().from.String()).Says(t, "NOT COMPLIANT")
		})
	}
}

func TestARowThatWasDeletedByHandLeavesNoBytesAfterTheIncident(t *testing.T) {
	t.Parallel()
	s := newSite(t, 1)
	parts := []part{{day: day{people[0], s.today()}}, {day: day{people[1], s.today()}}}
	s.importFile(".jsonl", s.export(parts...), parts)
	s.take(step{name: "delete", do: func(s *site) { s.editDay(parts[0].day, deleteRow) }})
}
