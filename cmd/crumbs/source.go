package main

import (
	"context"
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
	return parentCommand("source", "List the folders, buckets and gateways that runs read", a.sourceListCommand(), a.sourceForgetCommand())
}

func (a *app) sourceListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the sources, with their expired and erased days",
		Long: `List shows each place that "crumbs run --source" has read, as it was at the last
run. crumbs changes nothing in a source, so it says what you should do about the
expired and erased days there.`,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				all, err := sources.List(ctx, db)
				return sourcesResult{all}, err
			})
		},
	}
}

func (a *app) sourceForgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "forget PLACE",
		Short: "Stop watching a source that is gone or was mistyped",
		Long: `Forget drops what crumbs knows of a source, so that reports and erasures no
longer mention it. It changes nothing in the source or the stored days. The next
run that reads the source watches it again.`,
		Example: "  crumbs source forget s3://fleet-exports/old --yes",
		Args:    arguments("the place of a source", 1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			source, err := sources.Parse(args[0])
			if err != nil {
				return wrongUsage(err)
			}
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				info, err := sources.Forget(ctx, db, source, a.isPreview())
				return forgottenSource{a.isPreview(), info}, err
			})
		},
	}
}

func (r sourcesResult) write(w io.Writer) {
	if len(r.Sources) == 0 {
		fmt.Fprintln(w, "No run has read a source.")
	}
	for _, info := range r.Sources {
		writeSource(w, info)
	}
}

func (r forgottenSource) write(w io.Writer) {
	writeSource(w, r.Info)
	fmt.Fprintln(w, tense(r.DryRun, "It would no longer be watched.", "It is no longer watched."))
}

func lastRead(at time.Time) string {
	if at.IsZero() {
		return "never read to its end"
	}
	return "last read " + moment(at)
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
