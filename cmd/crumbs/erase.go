package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/inboxes"
)

type eraseResult struct {
	DryRun bool `json:"dryRun"`
	// The erasure of a single id is also at the top level, where the first release had it.
	*erasure
	Erasures []erasure `json:"erasures"`
}

type erasure struct {
	pipeline.Erased
	dayCounts
	fileCounts
}

func (a *app) eraseCommand() *cobra.Command {
	var exact bool
	command := &cobra.Command{
		Use:   "erase EMPLOYEE...",
		Short: "Destroy every stored day of an employee",
		Long: `Erase destroys an employee's days in every place that crumbs manages, and no
later import brings back a day up to today. This cannot be undone. It covers the
id in any letter case, and the employee's former ids in the roster.

It prints a receipt, and says how the erasure stands:

  complete    nothing is left
  held        a hold keeps some days; the first purge after its release ends it
  unfinished  something else is left; it says what to do, and exits with 1

"crumbs verify --receipt" says at any later time whether it is complete.`,
		Example: `  crumbs erase E-4412
  crumbs erase E-4412 E-5120 --yes`,
		Args:              employees(1, unlimited),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, ids []string) error {
			return a.erase(command.Context(), pipeline.EraseRequest{Employees: ids, Exact: exact, DryRun: a.isPreview()})
		},
	}
	command.Flags().BoolVar(&exact, "exact", false, "erase this id, such as 417, although only a similar one, such as 00417, has days")
	return command
}

func (a *app) erase(ctx context.Context, request pipeline.EraseRequest) error {
	return a.withDB(ctx, pg.Open, func(db *pg.DB) error {
		all, err := pipeline.Erase(ctx, db, request)
		if len(all) == 0 {
			return err
		}
		r := eraseResult{DryRun: request.DryRun}
		for _, e := range all {
			r.Erasures = append(r.Erasures, erasure{e, dayCounts{e.Days, int64(len(e.Held)), e.Left}, fileCountsOf(e.Files)})
		}
		if len(request.Employees) == 1 {
			r.erasure = &r.Erasures[0]
		}
		return cmp.Or(err, a.show(r))
	})
}

func (r eraseResult) write(w io.Writer) {
	for _, e := range r.Erasures {
		if len(r.Erasures) > 1 {
			fmt.Fprintf(w, "%s:\n", redact.Printable(e.Employee))
		}
		if r.DryRun {
			writeErasurePreview(w, &e.Erased)
		} else {
			writeErased(w, &e.Erased)
		}
		if len(r.Erasures) > 1 {
			fmt.Fprintln(w)
		}
	}
}

func writeErasurePreview(w io.Writer, e *pipeline.Erased) {
	fmt.Fprintf(w, "Erasing would destroy %s.\n", counted(e.Days, "stored day"))
	writeMatches(w, e)
	writeFiles(w, "Erasing would destroy", e.Files)
	writeBackfills(w, "Erasing would destroy", e.Backfills)
	writeHoldings(w, e.Sources)
}

func writeErased(w io.Writer, e *pipeline.Erased) {
	fmt.Fprintf(w, "Destroyed %s. No import will bring back a day up to today.\n", counted(e.Days, "stored day"))
	writeMatches(w, e)
	writeFiles(w, "Destroyed", inboxes.SweptFiles{Destroyed: e.Files.Destroyed})
	writeBackfills(w, "Destroyed", e.Backfills)
	writeErasureState(w, e.Progress)
	writeHoldings(w, e.Sources)
	fmt.Fprintf(w, "Receipt: %s\n", e.Receipt)
}

func writeMatches(w io.Writer, e *pipeline.Erased) {
	if e.IsEmpty() {
		fmt.Fprintln(w, noDayStored)
	}
	if len(e.IDs) > 1 {
		fmt.Fprintf(w, "That covers all of the employee's ids: %s.\n", redact.Printable(strings.Join(e.IDs, ", ")))
	}
	switch e.RosterEntry {
	case pipeline.EntryErased:
		fmt.Fprintln(w, "The employee has left, so their entry in the roster goes too, unless a hold keeps it.")
	case pipeline.EntryKept:
		fmt.Fprintln(w, "The employee's entry in the roster stays, as they have not left and their rules still apply.")
	}
	writeNearSpellings(w, "Not erased", e.NearSpellings)
	if n := len(e.Held); n > 0 {
		fmt.Fprintf(w, "Kept by a hold: %s, from %s to %s.\n", counted(n, "day"), e.Held[0], e.Held[n-1])
	}
}

func writeErasureState(w io.Writer, progress *pipeline.Progress) {
	switch progress.State {
	case retention.ErasureComplete:
		fmt.Fprintln(w, "The erasure is complete: nothing is left in any place that crumbs manages.")
	case retention.ErasureHeld:
		fmt.Fprintln(w, "The erasure is held. Still there:")
	case retention.ErasureUnfinished:
		fmt.Fprintln(w, "The erasure is UNFINISHED. Still there, or not known to be gone:")
	}
	for _, remainder := range progress.Remaining {
		fmt.Fprintf(w, "  %s: %s\n    To finish: %s.\n", remainder.What, grouped(remainder.Count), remainder.Fix)
	}
}
