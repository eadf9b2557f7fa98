package main

import (
	"cmp"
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
		query  = pipeline.Query{Last: 7}
		format string
	)
	command := &cobra.Command{
		Use:   "get EMPLOYEE",
		Short: "Print an employee's trail",
		Long: `Get prints an employee's stored days, oldest first. By default these are the
last seven. Expired days are hidden. Each reading is noted in "crumbs log".
To answer an employee's request for their data, use "crumbs export".

The exit code is 4 if a day was left out because it was changed by hand.`,
		Example: `  crumbs get E-4412
  crumbs get E-4412 --day 2026-12-14 --format gpx > day.gpx
  crumbs get E-4412 --from 2026-12-01 --to 2026-12-14 --format csv
  crumbs get E-4412 --all --format geojson`,
		Args:              employees(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			query.Employee = args[0]
			err := cmp.Or(atMostOne(command, "day", "last", "all", "from"), atMostOne(command, "day", "last", "all", "to"), checkPeriod(query.From, query.To))
			if err != nil {
				return err
			}
			return a.runGet(command.Context(), query, format)
		},
	}
	flags := command.Flags()
	dateFlag(flags, &query.Day, "day", "only this `DATE`, as YYYY-MM-DD")
	dateFlag(flags, &query.From, "from", "first `DATE` of a range")
	dateFlag(flags, &query.To, "to", "last `DATE` of a range")
	daysFlag(flags, &query.Last, "last", "the last `N` days, today included")
	flags.BoolVar(&query.All, "all", false, "every stored day")
	flags.BoolVar(&query.IncludeHeld, "include-held", false, "also expired days that a hold keeps")
	flags.StringVar(&format, "format", "json", "`FORMAT`: json (a document a line), csv (a point a line), gpx or geojson")
	timezoneFlag(flags, &query.Zone, "time `ZONE` that decides which date is today, for --last (default: UTC, with tomorrow included)")
	completeWith(command, "format", slices.Sorted(maps.Keys(formats.ByName))...)
	return command
}

func (a *app) runGet(ctx context.Context, query pipeline.Query, formatName string) error {
	format, ok := formats.ByName[strings.ToLower(formatName)]
	if !ok {
		return usagef("--format must be json, csv, gpx or geojson")
	}
	return a.withDB(ctx, pg.Open, func(db *pg.DB) error {
		out := format.NewWriter(a.stdout)
		found, err := pipeline.Get(ctx, db, query, out.Write)
		if err != nil {
			return err
		}
		if found.HiddenHeld > 0 {
			fmt.Fprintf(a.stderr, "Not shown: %s that a hold keeps. Add --include-held.\n", counted(found.HiddenHeld, "expired or erased day"))
		} else if found.Shown+len(found.Edited) == 0 {
			fmt.Fprintln(a.stderr, "No stored day matches. `crumbs list` shows the ids and dates that are stored.")
		}
		writeEdited(a.stderr, "Not shown", found.Edited)
		writeNearSpellings(a.stderr, "Not shown", found.OtherSpellings)
		if err := out.Close(); err != nil || len(found.Edited) == 0 {
			return err
		}
		return errNotCompliant
	})
}
