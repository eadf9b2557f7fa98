package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/formats"
)

func (a *app) getCommand() *cobra.Command {
	var (
		query  pipeline.Query
		format string
	)
	command := &cobra.Command{
		Use:   "get EMPLOYEE",
		Short: "Print an employee's days",
		Long: `Get prints an employee's stored days, oldest first: the last seven unless told
otherwise. Expired days are hidden. "crumbs log" shows who read whose days, and
why. To answer an access request, use "crumbs export".

The exit code is 4 if a day was left out because it was changed by hand.`,
		Example: `  crumbs get E-4412
  crumbs get E-4412 --day 2026-12-14 --format gpx > day.gpx
  crumbs get E-4412 --from 2026-12-01 --to 2026-12-14 --format csv
  crumbs get E-4412 --all --format geojson`,
		Args:              oneEmployee,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			query.Employee = args[0]
			return a.runGet(command.Context(), query, format)
		},
	}
	flags := command.Flags()
	dateFlag(flags, &query.Day, "day", "one `DATE`, as YYYY-MM-DD")
	dateFlag(flags, &query.From, "from", "first `DATE` of a range")
	dateFlag(flags, &query.To, "to", "last `DATE` of a range")
	numberFlag(flags, &query.Last, "last", 7, "the last `N` days, today included")
	flags.BoolVar(&query.All, "all", false, "every stored day")
	flags.BoolVar(&query.IncludeHeld, "include-held", false, "also expired days that a hold keeps")
	flags.StringVar(&format, "format", "json", "`FORMAT`: json (a document a line), csv (a point a line), gpx or geojson")
	timezoneFlag(flags, &query.Zone, "`ZONE` whose today --last counts from (default: UTC's, and the day after)")
	command.MarkFlagsMutuallyExclusive("day", "last", "all", "from")
	command.MarkFlagsMutuallyExclusive("day", "last", "all", "to")
	completeWith(command, "format", slices.Sorted(maps.Keys(formats.ByName))...)
	return command
}

func (a *app) runGet(ctx context.Context, query pipeline.Query, formatName string) error {
	format, ok := formats.ByName[strings.ToLower(formatName)]
	switch {
	case !ok:
		return usagef("--format must be json, csv, gpx or geojson")
	case query.Last < 1:
		return usagef("--last must be at least 1")
	}
	if err := checkPeriod(query.From, query.To); err != nil {
		return err
	}
	return a.withDB(ctx, pg.Open, func(db *pg.DB) error {
		out := format.NewWriter(a.stdout)
		found, err := pipeline.Get(ctx, db, query, out.Write)
		if err != nil {
			return err
		}
		if found.HiddenHeld > 0 {
			fmt.Fprintf(a.stderr, "Not shown: %s that a hold keeps. Add --include-held.\n", counted(found.HiddenHeld, "expired day"))
		} else if found.Shown+len(found.Edited) == 0 {
			fmt.Fprintln(a.stderr, "No stored day matches.")
		}
		for _, id := range found.Edited {
			fmt.Fprintf(a.stderr, "Not shown: %s, which was changed by hand. Run `crumbs incident list`.\n", id)
		}
		for _, spelling := range found.OtherSpellings {
			fmt.Fprintf(a.stderr, "Not shown: days that are stored under the id %+q.\n", spelling)
		}
		if err := out.Close(); err != nil || len(found.Edited) == 0 {
			return err
		}
		return errNotCompliant
	})
}
