package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/model/day"
	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/inboxes"
)

const noDayStored = "No day is stored under this id. If you expected some, check its spelling and the database."

type eraseResult struct {
	DryRun bool `json:"dryRun"`
	countedErasure
}

// erasuresResult is the result for several ids.
type erasuresResult struct {
	DryRun   bool             `json:"dryRun"`
	Erasures []countedErasure `json:"erasures"`
}

func (a *app) eraseCommand() *cobra.Command {
	var (
		request pipeline.EraseRequest
		yes     bool
	)
	command := &cobra.Command{
		Use:   "erase EMPLOYEE...",
		Short: "Destroy every stored day of an employee",
		Long: `Erase destroys an employee's days, whatever the letter case of the id, in every
place that crumbs manages. It keeps later imports from bringing back any day up
to today. Without --yes it only counts. Several ids take one pass for all.
It covers every id that the roster has for the employee, and a leaver's entry.

An erasure is complete, held or unfinished. A held one waits for the release of a
hold. An unfinished one exits with 1, and says what is left and what finishes it.
A later purge completes both, and "crumbs verify --receipt" shows when it has.`,
		Example: `  crumbs erase E-4412
  crumbs erase E-4412 E-5120 --yes`,
		Args:              someEmployees,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, employees []string) error {
			request.Employees, request.DryRun = employees, !yes
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				all, err := pipeline.Erase(command.Context(), db, request)
				if all == nil {
					return err
				}
				result := erasuresResult{request.DryRun, countErasures(all)}
				if len(employees) == 1 {
					return cmp.Or(err, show(a, eraseResult{request.DryRun, result.Erasures[0]}, result.write))
				}
				return cmp.Or(err, show(a, result, result.write))
			})
		},
	}
	confirmFlags(command, &yes, "destroy the days; this cannot be undone")
	command.Flags().BoolVar(&request.Exact, "exact", false, "erase an id that has no days although one that differs by leading zeros has")
	return command
}

func someEmployees(command *cobra.Command, args []string) (err error) {
	if len(args) == 0 {
		return fmt.Errorf("%s needs an employee id", command.CommandPath())
	}
	for _, employee := range args {
		err = cmp.Or(err, day.CheckEmployee(employee))
	}
	return err
}

func (r erasuresResult) write(w io.Writer) {
	for _, erased := range r.Erasures {
		if len(r.Erasures) > 1 {
			fmt.Fprintf(w, "%s:\n", redact.Printable(erased.Employee))
		}
		if r.DryRun {
			writeErasurePreview(w, &erased.Erased)
		} else {
			writeErased(w, &erased.Erased)
		}
		if len(r.Erasures) > 1 {
			fmt.Fprintln(w)
		}
	}
	if r.DryRun {
		fmt.Fprintln(w, "Nothing was changed. Add --yes to erase.")
	}
}

func writeErasurePreview(w io.Writer, e *pipeline.Erased) {
	fmt.Fprintf(w, "Erasing would destroy %s.\n", counted(e.Days, "stored day"))
	writeMatches(w, e)
	writeFiles(w, "Erasing would destroy", e.Files)
	writeHoldings(w, e.Sources)
}

func writeErased(w io.Writer, e *pipeline.Erased) {
	fmt.Fprintf(w, "Destroyed %s. No import will bring back a day up to today.\n", counted(e.Days, "stored day"))
	writeMatches(w, e)
	writeFiles(w, "Destroyed", inboxes.SweptFiles{Destroyed: e.Files.Destroyed})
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

func writeNearSpellings(w io.Writer, label string, spellings []string) {
	for _, spelling := range spellings {
		fmt.Fprintf(w, "%s: days that are stored under the id %+q.\n", label, spelling)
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
