package main

import (
	"crumbs/model/ledger"
	"crumbs/pipeline/inboxes"
)

// The first release gave purges, erasures and receipts different JSON names for the same
// counts. Those stay for its scripts. These types add the names that all commands share.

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
