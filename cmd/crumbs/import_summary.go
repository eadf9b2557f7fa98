package main

import (
	"fmt"
	"io"
	"slices"

	"crumbs/model/outcome"
	"crumbs/pipeline"
	"crumbs/pipeline/ingest"
)

// Of a thousand problems with one cause, a few show the pattern.
const (
	placesShown = 5
	causesShown = 12
)

type importResult struct {
	DryRun      bool             `json:"dryRun"`
	Files       outcomes         `json:"files"`
	Documents   outcomes         `json:"documents"`
	Points      outcomes         `json:"points"`
	Repairs     outcome.Counts   `json:"repairs"`
	ExpiredDays *ingest.Span     `json:"expiredDays,omitempty"`
	Problems    []ingest.Problem `json:"problems"`
}

type outcomes struct {
	Total    int64          `json:"total"`
	Outcomes outcome.Counts `json:"outcomes"`
}

func newImportResult(summary *ingest.Summary, dryRun bool) *importResult {
	of := func(counts outcome.Counts) outcomes { return outcomes{counts.Total(), counts} }
	return &importResult{
		DryRun: dryRun, Files: of(summary.Files), Documents: of(summary.Documents), Points: of(summary.Points),
		Repairs: summary.Repairs, ExpiredDays: summary.ExpiredDays, Problems: append([]ingest.Problem{}, summary.Problems...),
	}
}

func (a *app) showImport(summary *ingest.Summary) error {
	switch err := a.show(newImportResult(summary, a.isPreview())); {
	case err != nil:
		return err
	case summary.FoundNothing():
		return pipeline.ErrNothingToImport
	case summary.NeedsAttention():
		return errSomeRejected
	}
	return nil
}

func (r *importResult) write(w io.Writer) {
	r.writeCounts(w)
	if span := r.ExpiredDays; span != nil {
		fmt.Fprintf(w, "\nNot stored: %s that had already expired. To keep such days, place a hold and import again:\n",
			counted(r.Documents.Outcomes[outcome.Expired], "day"))
		fmt.Fprintf(w, "  crumbs hold add --everyone --case REF --from %s --to %s\n", span.From, span.To)
	}
	writeProblems(w, r.Problems)
}

func (r *importResult) writeCounts(w io.Writer) {
	if r.DryRun {
		fmt.Fprintln(w, "An import would give:")
	}
	writeOutcomes(w, "Files", &r.Files.Outcomes)
	writeOutcomes(w, "Documents", &r.Documents.Outcomes)
	writeOutcomes(w, "Points", &r.Points.Outcomes)
	if r.Repairs.Total() > 0 {
		writeOutcomes(w, "Repairs", &r.Repairs)
	}
	documents := &r.Documents.Outcomes
	if r.Files.Outcomes[outcome.Imported] > 0 && documents.Total() == documents[outcome.NotTracking] {
		fmt.Fprintln(w, "\nThe files hold no tracking document.")
	}
}

func writeOutcomes(w io.Writer, title string, counts *outcome.Counts) {
	countLine(w, title, counts.Total())
	for reason, n := range counts.All() {
		label := reason.Label()
		if reason.Rejects() {
			label = "rejected: " + label
		}
		countLine(w, "  "+label, n)
	}
}

func writeProblems(w io.Writer, problems []ingest.Problem) {
	type cause struct{ cause, fix string }
	var causes []cause
	byCause := map[cause][]ingest.Problem{}
	for _, problem := range problems {
		key := cause{problem.Cause, problem.Fix}
		if byCause[key] == nil {
			causes = append(causes, key)
		}
		byCause[key] = append(byCause[key], problem)
	}
	slices.SortStableFunc(causes, func(a, b cause) int { return len(byCause[b]) - len(byCause[a]) })

	for _, key := range causes[:min(len(causes), causesShown)] {
		group := byCause[key]
		verdict := "Rejected"
		if group[0].Reason == outcome.CutShort {
			verdict = "Cut short"
		}
		fmt.Fprintf(w, "\n%s: %s.\n", verdict, key.cause)
		for _, problem := range group[:min(len(group), placesShown)] {
			fmt.Fprintf(w, "  %s\n", problem.Place())

		}
		if more := len(group) - placesShown; more > 0 {
			fmt.Fprintf(w, "  and %s more\n", grouped(more))
		}
		fmt.Fprintf(w, "  Fix: %s.\n", key.fix)
	}
	if len(causes) > causesShown || len(causes) > 0 && len(byCause[causes[0]]) > placesShown {
		fmt.Fprintf(w, "\n--json lists each problem, up to %s.\n", grouped(ingest.MaxProblems))
	}
}
