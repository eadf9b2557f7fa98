package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/importers/roster"
	"crumbs/model/day"
	"crumbs/model/redact"
	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/ingest"
	"crumbs/pipeline/inputs"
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
	timezoneFlag(flags, &f.Zone, "`ZONE` that dates points, such as Europe/Berlin (default: that of each position)")
}

// addPattern adds the setting by which an unattended run knows new employees' folders.
func (f *importFlags) addPattern(command *cobra.Command) {
	const usage = "`REGEXP` that the whole of an employee id matches, such as 'E-[0-9]+'; a folder so named owns its GPX files"
	command.Flags().Func("employee-pattern", usage, func(pattern string) (err error) {
		if _, err = regexp.Compile(pattern); err == nil {
			f.EmployeePattern, err = regexp.Compile(`^(?:` + pattern + `)$`)
		}
		return err
	})
	asSettings(command.Flags(), "employee-pattern")
}

func (f *importFlags) addAll(command *cobra.Command) {
	f.addDating(command)
	flags := command.Flags()
	flags.Func("employee", "`ID` of the employee whom the files belong to; a document of anyone else is rejected", func(id string) error {
		f.Employee = strings.TrimSpace(id)
		return day.CheckEmployee(id)
	})
	flags.BoolVar(&f.FromFolder, "employee-from-folder", false, "take a GPX file's employee id from the first folder below PATH")
	flags.BoolVar(&f.DryRun, "dry-run", false, "read and count, but store nothing")
	command.MarkFlagsMutuallyExclusive("employee", "employee-from-folder")
}

// options reads the roster anew at each call.
func (f *importFlags) options() (options ingest.Options, err error) {
	options = f.Options
	if f.rosterPath != "" {
		options.Roster, err = roster.Load(f.rosterPath)
	}
	return options, err
}

func (a *app) importCommand() *cobra.Command {
	var flags importFlags
	command := &cobra.Command{
		Use:   "import PATH...",
		Short: "Import phone databases, GPX files and JSON exports",
		Long: `Import reads files, folders and archives, and merges the days in them into the
table. It never changes its input, and importing the same input again changes
nothing. Days that have already expired are counted and not stored, unless a
hold covers them. A PATH of - reads standard input, and s3://BUCKET/PREFIX a
bucket, with the usual AWS_* variables and files.

The URL of a Sync Gateway keyspace reads what has changed there since the last
import. Its login is in the URL, or in CRUMBS_GATEWAY_USER with
CRUMBS_GATEWAY_PASSWORD or CRUMBS_GATEWAY_PASSWORD_FILE.

GPX names no employee, so give --employee, --employee-from-folder or --roster.`,
		Example: `  crumbs import exports/
  crumbs import s3://fleet-exports/phones
  crumbs import https://sync.example.com:4984/mfs.field.tracking
  crumbs import monday.gpx --employee E-4412
  crumbs import tracks/ --employee-from-folder --timezone America/Chicago
  crumbs import fleet.zip --roster roster.csv --dry-run`,
		Args: somePaths,
		RunE: func(command *cobra.Command, paths []string) error {
			return a.runImport(command.Context(), paths, &flags)
		},
	}
	flags.addAll(command)
	return command
}

func (a *app) runImport(ctx context.Context, paths []string, flags *importFlags) error {
	options, err := flags.options()
	if err != nil {
		return err
	}
	if err := someExists(ctx, paths); err != nil {
		return err
	}
	work := func(db *pg.DB) error {
		bar := a.startProgress(ctx, paths)
		options.Progress = bar.add
		summary, err := pipeline.Import(ctx, db, paths, os.Stdin, options)
		bar.stop()
		if err != nil {
			return err
		}
		return a.showImport(&summary, options.DryRun)
	}
	if !options.DryRun {
		return a.withDB(ctx, pg.OpenOrCreate, work)
	}
	if err := a.withDB(ctx, pg.Open, work); !errors.Is(err, pg.ErrNoDatabase) {
		return err
	}
	return work(nil)
}

// someExists keeps a mistyped path from creating a database.
func someExists(ctx context.Context, paths []string) error {
	exists := func(path string) bool {
		_, err := os.Stat(path)
		return path == pipeline.StdinPath || inputs.IsRemote(path) || !errors.Is(err, os.ErrNotExist)
	}
	if !slices.ContainsFunc(paths, exists) {
		return fmt.Errorf("%s does not exist", redact.Printable(paths[0]))
	}
	for _, path := range paths {
		if inputs.IsRemote(path) {
			if err := inputs.Reach(ctx, path); err != nil {
				return err
			}
		}
	}
	return nil
}
