package main

import (
	"encoding/json"

	"crumbs/model/ledger"
	"crumbs/pipeline"
	"crumbs/pipeline/inboxes"
)

// Purges, erasures and receipts each have names of their own for what was destroyed.
// These give all three the same ones as well.

type dayCounts struct {
	DaysDestroyed int64 `json:"daysDestroyed"`
	DaysHeld      int64 `json:"daysHeld"`
	DaysLeft      int64 `json:"daysLeft"`
}

// dayCountsOf gives nil for an erasure that has no totals.
func dayCountsOf(totals *ledger.Totals) *dayCounts {
	if totals == nil {
		return nil
	}
	return &dayCounts{totals.Destroyed, totals.Held, totals.Left}
}

type fileCounts struct {
	FilesDestroyed int64 `json:"filesDestroyed"`
	FilesHeld      int64 `json:"filesHeld"`
	FilesLeft      int64 `json:"filesLeft"`
}

func fileCountsOf(files inboxes.SweptFiles) fileCounts {
	return fileCounts{files.Destroyed, files.Held, files.Left}
}

// countedErasure is an erasure with the common names.
type countedErasure struct {
	pipeline.Erased
	dayCounts
	fileCounts
}

func countErasures(all []pipeline.Erased) (counted []countedErasure) {
	for _, erased := range all {
		counted = append(counted, countedErasure{erased, dayCounts{erased.Days, int64(len(erased.Held)), erased.Left}, fileCountsOf(erased.Files)})
	}
	return counted
}

// MarshalJSON adds the common names, but for daysHeld: a purge does not count what it keeps.
func (r purgeResult) MarshalJSON() ([]byte, error) {
	type fields purgeResult
	return json.Marshal(struct {
		fields
		DaysDestroyed int64 `json:"daysDestroyed"`
		DaysLeft      int64 `json:"daysLeft"`
		fileCounts
	}{fields(r), r.Expired + r.Erased, r.Left, fileCountsOf(r.Files)})
}
