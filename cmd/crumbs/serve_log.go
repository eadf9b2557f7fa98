package main

import (
	"errors"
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

const sourceProblemsLogged = 100

// logRun gives counts alone for the inbox, whose notes in failed/ name the files. A source has no such notes.
func logRun(log *slog.Logger, r *runResult, err error) {
	documents := &r.Import.Documents.Outcomes
	log.Info("job ended", append(purgeFigures(r.Purge.Purged, err),
		"daysStored", documents[outcome.Stored], "daysMerged", documents[outcome.Merged], "daysAlreadyExpired", documents[outcome.Expired],
		"filesDone", r.Inbox.Done, "filesFailed", r.Inbox.Failed, "filesWaiting", r.Inbox.Waiting)...)
	reasons := map[outcome.Reason]int{}
	for _, problem := range r.Import.Problems[:len(r.Import.Problems)-len(r.inSources)] {
		reasons[problem.Reason]++
	}
	for reason, n := range reasons {
		log.Warn("input needs attention; see failed/ in the inbox", "reason", reason, "count", n)
	}
	for _, problem := range r.inSources[:min(len(r.inSources), sourceProblemsLogged)] {
		log.Warn("an input in a source needs attention", "input", withoutLogins(errors.New(problem.Place())), "reason", problem.Reason, "cause", problem.Cause, "fix", problem.Fix)
	}
	if more := len(r.inSources) - sourceProblemsLogged; more > 0 {
		log.Warn("more inputs in sources need attention; `crumbs run --json` names them", "count", more)
	}
	if r.Backup != nil {
		log.Info("backup refreshed", "state", r.Backup.State, "days", r.Backup.Days, "datesWritten", r.Backup.DatesWritten, "filesRepaired", len(r.Backup.Repaired))
	}
	if r.Report != nil && !r.Report.Compliant {
		log.Warn("the report is not compliant")
	}
}
