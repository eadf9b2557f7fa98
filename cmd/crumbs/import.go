package main

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"crumbs/importers/roster"
	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/ingest"
)

// importFlags are the flags of every command that imports.
type importFlags struct {
	ingest.Options
	rosterPath string
}

// addDating adds the flags that give time zones, and owners by device or email.
func (f *importFlags) addDating(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.rosterPath, "roster", "", "CSV or .xlsx `FILE` of employee ids with their emails, devices and time zones")
	asSettings(flags, "roster")
	timezoneFlag(flags, &f.Zone, "time `ZONE` that decides a point's date, such as Europe/Berlin (default: the zone at the point)")
}

// addAll is for the commands that take paths.
func (f *importFlags) addAll(command *cobra.Command) {
	flags := command.Flags()
	employeeFlag(flags, &f.Employee, "`ID` of the employee whom the files belong to; anyone else's days are rejected")
	flags.BoolVar(&f.FromFolder, "employee-from-folder", false, "take a GPX file's employee id from the first folder below PATH")
	f.addDating(command)
	command.Args = arguments("a file or folder", 1, unlimited)
	command.PreRunE = func(*cobra.Command, []string) error { return atMostOne(command, "employee", "employee-from-folder") }
}

// options reads the roster anew at each call.
func (f *importFlags) options() (options ingest.Options, err error) {
	options = f.Options
	if f.rosterPath != "" {
		options.Roster, err = roster.Load(f.rosterPath)
	}
	return options, err
}

// optionsFor also checks the paths.
func (f *importFlags) optionsFor(ctx context.Context, paths []string) (ingest.Options, error) {
	options, err := f.options()
	if err == nil {
		err = pipeline.CheckPaths(ctx, paths)
	}
	return options, err
}

func (a *app) importCommand() *cobra.Command {
	var flags importFlags
	command := &cobra.Command{
		Use:   "import PATH...",
		Short: "Import phone databases, GPX files and JSON exports",
		Long: `Import stores the days that it finds in files, folders and archives. It never
changes them, and importing the same files again changes nothing. Days that have
already expired are not stored, unless a hold covers them.

A GPX file names no employee. Give --employee or --employee-from-folder, or use
a roster.

A PATH may also be - for standard input, s3://BUCKET/PREFIX, or the URL of a
Sync Gateway keyspace. A bucket's login comes from the usual AWS_* variables and
files. A gateway's is in the URL, or in CRUMBS_GATEWAY_USER with
CRUMBS_GATEWAY_PASSWORD or CRUMBS_GATEWAY_PASSWORD_FILE.

The exit code is 3 if some input was rejected or cut short.`,
		Example: `  crumbs import exports/
  crumbs import s3://fleet-exports/phones
  crumbs import https://sync.example.com:4984/mfs.field.tracking
  crumbs import monday.gpx --employee E-4412
  crumbs import tracks/ --employee-from-folder --timezone America/Chicago
  crumbs import fleet.zip --roster roster.csv --dry-run`,

		RunE: func(command *cobra.Command, paths []string) error {
			return a.runImport(command.Context(), paths, &flags)
		},
	}
	flags.addAll(command)
	return command
}

func (a *app) runImport(ctx context.Context, paths []string, flags *importFlags) error {
	options, err := flags.optionsFor(ctx, paths)
	if err != nil {
		return err
	}
	options.DryRun = a.isPreview()
	work := func(db *pg.DB) error {
		bar := a.startProgress(ctx, paths)
		options.Progress = bar.add
		summary, err := pipeline.Import(ctx, db, paths, os.Stdin, options)
		bar.stop()
		if err != nil {
			return err
		}
		return a.showImport(&summary)
	}
	if !options.DryRun {
		return a.withDB(ctx, pg.OpenOrCreate, work)
	}
	if err := a.withDB(ctx, pg.Open, work); !errors.Is(err, pg.ErrNoDatabase) {
		return err
	}
	return work(nil)
}
