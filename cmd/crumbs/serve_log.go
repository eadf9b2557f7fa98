package main

import (
	"log/slog"

	"crumbs/model/outcome"
	"crumbs/pipeline"
)

func purgeFigures(purged *pipeline.Purged, err error) []any {
	return []any{
		"ok", err == nil, "daysDestroyed", purged.Expired + purged.Erased, "daysLeft", purged.Left,
		"filesDestroyed", purged.Files.Destroyed, "filesLeft", purged.Files.Left,
	}
}

const sourceProblemsLogged = 100

// logRun only counts the inbox's problems, since the notes in failed/ name those files.
// A source has no such notes, so its problems are logged one by one.
func logRun(log *slog.Logger, r *pipeline.Night, err error) {
	documents := &r.Imported.Documents
	log.Info("job ended", append(purgeFigures(&r.Purged, err),
		"daysStored", documents[outcome.Stored], "daysMerged", documents[outcome.Merged], "daysAlreadyExpired", documents[outcome.Expired],
		"filesDone", r.Filed.Done, "filesFailed", r.Filed.Failed, "filesWaiting", r.Filed.Waiting)...)
	reasons := map[outcome.Reason]int{}
	for _, problem := range r.Imported.Problems[:len(r.Imported.Problems)-len(r.InSources)] {
		reasons[problem.Reason]++
	}
	for reason, n := range reasons {
		log.Warn("input needs attention; see failed/ in the inbox", "reason", reason, "count", n)
	}
	for _, problem := range r.InSources[:min(len(r.InSources), sourceProblemsLogged)] {
		log.Warn("an input in a source needs attention", "input", withoutLogins(problem.Place()), "reason", problem.Reason, "cause", problem.Cause, "fix", problem.Fix)
	}
	if more := len(r.InSources) - sourceProblemsLogged; more > 0 {
		log.Warn("more inputs in sources need attention; `crumbs run --json` names them", "count", more)
	}
	if r.Backup != nil {
		log.Info("backup refreshed", "state", r.Backup.State, "days", r.Backup.Days, "datesWritten", r.Backup.DatesWritten, "filesRepaired", len(r.Backup.Repaired))
	}
	if r.Report != nil && !r.Report.Compliant {
		log.Warn("the report is not compliant")
	}
}
