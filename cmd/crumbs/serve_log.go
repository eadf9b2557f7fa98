package main

import (
	"log/slog"

	"crumbs/model/outcome"
	"crumbs/pipeline"
)

func purgeFigures(purged pipeline.Purged, err error) []any {
	return []any{
		"ok", err == nil, "daysDestroyed", purged.Expired + purged.Erased, "daysLeft", purged.Left,
		"filesDestroyed", purged.Files.Destroyed, "filesLeft", purged.Files.Left,
	}
}

// logRun gives counts alone. The notes in failed/ name the files.
func logRun(log *slog.Logger, r *runResult, err error) {
	documents := &r.Import.Documents.Outcomes
	log.Info("job ended", append(purgeFigures(r.Purge.Purged, err),
		"daysStored", documents[outcome.Stored], "daysMerged", documents[outcome.Merged], "daysAlreadyExpired", documents[outcome.Expired],
		"filesDone", r.Inbox.Done, "filesFailed", r.Inbox.Failed, "filesWaiting", r.Inbox.Waiting)...)
	reasons := map[outcome.Reason]int{}
	for _, problem := range r.Import.Problems {
		reasons[problem.Reason]++
	}
	for reason, n := range reasons {
		log.Warn("input needs attention; see failed/ in the inbox", "reason", reason, "count", n)
	}
	if r.Backup != nil {
		log.Info("backup refreshed", "state", r.Backup.State, "days", r.Backup.Days, "datesWritten", r.Backup.DatesWritten, "filesRepaired", len(r.Backup.Repaired))
	}
	if r.Report != nil && !r.Report.Compliant {
		log.Warn("the report is not compliant")
	}
}
