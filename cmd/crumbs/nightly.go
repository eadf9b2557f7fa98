package main

import (
	"cmp"
	"errors"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/importers/bucket"
	"crumbs/pipeline"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/inputs"
	"crumbs/pipeline/sources"
	"crumbs/reports"
)

// nightlyFlags are the flags that run and serve share.
type nightlyFlags struct {
	importFlags
	inbox.Choice
	backup                    backupFlags
	inbox, reportDir, keyPath string
	sources                   []string
}

func (f *nightlyFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.inbox, "inbox", "", "`DIR` where exports arrive; crumbs creates it, and destroys its files on time")
	// The places are parsed later, since a flag's own error would print a password.
	flags.Func("source", "`PLACE` to read and never change; may be repeated", func(places string) error {
		if strings.TrimSpace(places) == "" { // mostly a shell variable that was not set
			return errors.New("it must name a place")
		}
		for place := range strings.Lines(places) {
			if place = strings.TrimSpace(place); place != "" {
				f.sources = append(f.sources, place)
			}
		}
		return nil
	})
	f.Settle = inbox.DefaultSettle
	durationFlag(flags, &f.Settle, "settle", "`TIME` that an upload must have been unchanged to count as finished")
	flags.StringVar(&f.reportDir, "report-dir", "", "`DIR` or s3:// place for the reports (default: reports in the data folder)")
	flags.StringVar(&f.backup.place, "backup", "", "`PLACE` of a backup that each run refreshes")
	asSettings(flags, "inbox", "source", "settle", "report-dir", "backup")
	f.backup.addEncryptTo(command)
	f.addDating(command)
	employeePatternFlag(flags, &f.EmployeePattern)
	signingKeyFlag(command, &f.keyPath)
}

func (a *app) newNightly(command *cobra.Command, f *nightlyFlags) (*pipeline.Nightly, error) {
	switch changed := command.Flags().Changed; {
	case f.inbox == "" && len(f.sources) == 0:
		return nil, usagef("%s needs an --inbox, a --source, or both", command.Name())
	case f.inbox == "" && changed("inbox"), inputs.IsRemote(f.inbox):
		return nil, usagef("--inbox must name a folder")
	case f.backup.place == "" && changed("backup"):
		return nil, usagef("--backup is empty; give it a value, or leave it out")
	}
	// With an external database, a key and a place for reports, there need be no data folder.
	dataDir, err := a.dataFolder()
	if err != nil && (a.databaseURL == "" || a.emptySetting != nil) {
		return nil, err
	} else if err != nil && (f.keyPath == "" || f.reportDir == "") {
		return nil, usagef("there is no home folder; give --signing-key and --report-dir, or --data-dir")
	}
	nightly := &pipeline.Nightly{
		Inbox: f.inbox, Choice: f.Choice, Options: f.options, NamesDatabase: a.databaseURL != "" || a.dataDir != "",
		ReportDir: cmp.Or(f.reportDir, filepath.Join(dataDir, "reports")), Version: reports.Version(version),
	}
	if nightly.KeyPath, err = a.signingKeyPath(f.keyPath); err != nil {
		return nil, err
	} else if err := f.parsePlaces(nightly); err != nil {
		return nil, err
	}
	a.folders = pipeline.Folders{Inbox: f.inbox, Backup: f.backup.place}
	if !bucket.IsURL(nightly.ReportDir) {
		a.folders.Reports = nightly.ReportDir
	}
	return nightly, wrongUsage(nightly.CheckPlaces(dataDir, f.rosterPath, a.configPath))
}

// parsePlaces fills in the sources and the backup, and checks the place for reports.
func (f *nightlyFlags) parsePlaces(nightly *pipeline.Nightly) (err error) {
	if strings.Contains(f.reportDir, "://") {
		if _, err := bucket.Parse(f.reportDir); err != nil {
			return usagef("--report-dir: %w", err)
		}
	}
	for _, place := range f.sources {
		source, err := sources.Parse(place)
		if err != nil {
			return usagef("--source: %w", err)
		}
		nightly.Sources = append(nightly.Sources, source)
	}
	if f.backup.place != "" {
		nightly.Backup, err = f.backup.target()
	}
	return err
}
