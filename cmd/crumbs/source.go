package main

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"crumbs/model/redact"
	"crumbs/pg"
	"crumbs/pipeline/sources"
)

type sourcesResult struct {
	Sources []sources.Info `json:"sources"`
}

type forgottenSource struct {
	DryRun bool `json:"dryRun"`
	sources.Info
}

func (a *app) sourceCommand() *cobra.Command {
	return parentCommand("source", "See what the sources of runs still hold", a.sourceListCommand(), a.sourceForgetCommand())
}

func (a *app) sourceListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the sources, with their expired and erased days",
		Long: `List shows each folder, bucket and gateway that a run has read with --source, as
it was at that run. crumbs changes nothing in a source, so it says what to do
about days that should be gone.`,
		Example: "  crumbs source list",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				all, err := sources.List(command.Context(), db)
				if err != nil {
					return err
				}
				return show(a, sourcesResult{all}, func(w io.Writer) {
					if len(all) == 0 {
						fmt.Fprintln(w, "No run has read a source.")
					}
					for _, info := range all {
						writeSource(w, info)
					}
				})
			})
		},
	}
}

func (a *app) sourceForgetCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:   "forget PLACE",
		Short: "Stop watching a source that is gone or was mistyped",
		Long: `Forget drops what crumbs knows of a source, so that reports and erasures no longer
speak of it. It changes nothing in the source or the stored days, and the next run
that reads the source watches it again. Without --yes it only shows the source.`,
		Example: "  crumbs source forget s3://fleet-exports/old --yes",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			source, err := sources.Parse(args[0])
			if err != nil {
				return wrongUsage(err)
			}
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				info, err := sources.Forget(command.Context(), db, source, !yes)
				if err != nil {
					return err
				}
				return show(a, forgottenSource{!yes, info}, func(w io.Writer) {
					if writeSource(w, info); yes {
						fmt.Fprintln(w, "It is no longer watched.")
					} else {
						fmt.Fprintln(w, "Nothing was changed. Add --yes to forget it.")
					}
				})
			})
		},
	}
	confirmFlags(command, &yes, "forget the source")
	return command
}

func lastRead(at time.Time) string {
	if at.IsZero() {
		return "never read to its end"
	}
	return "last read " + at.Format("2006-01-02 15:04 UTC")
}

func writeSource(w io.Writer, s sources.Info) {
	fmt.Fprintf(w, "%s (%s): %s, of which %s expired and %s erased\n",
		redact.Printable(s.Source), lastRead(s.ReadAt), counted(s.Days, "day"), grouped(s.Expired), grouped(s.Erased))
	if s.Unread > 0 {
		fmt.Fprintf(w, "  Rejected files or documents, and old versions, which may hold anyone: %s\n", grouped(s.Unread))
	}
	if s.Unseen > 0 {
		fmt.Fprintln(w, "  Its last reading failed or is older than the grace period, so it may hold more.")
	}
	if s.Expired+s.Erased > 0 {
		fmt.Fprintf(w, "  To fix: %s.\n", s.Kind.Fix())
	}
}

// writeHoldings says where an employee's days lie beyond an erasure's reach.
func writeHoldings(w io.Writer, holdings []sources.Holding) {
	if len(holdings) > 0 {
		fmt.Fprintln(w, "crumbs changes nothing in a source, and these hold the employee, or may:")
	}
	for _, h := range holdings {
		count := counted(h.Days, "day")
		if h.Uncertain {
			count += " known, and part of it is unchecked"
		}
		fmt.Fprintf(w, "  %s (%s): %s\n    To finish there: %s.\n", redact.Printable(h.Source), lastRead(h.ReadAt), count, h.Fix)
	}
}
