package main

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/spf13/pflag"

	"crumbs/importers/bucket"
	"crumbs/model/redact"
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
	flags                     *pflag.FlagSet
}

func (f *nightlyFlags) add(command *cobra.Command) {
	flags := command.Flags()
	f.flags = flags
	flags.StringVar(&f.inbox, "inbox", "", "`DIR` where exports arrive; crumbs creates it, and destroys its files on time")
	flags.DurationVar(&f.Settle, "settle", inbox.DefaultSettle, "`TIME` that an upload must have been unchanged to count as finished")
	flags.StringVar(&f.reportDir, "report-dir", "", "`DIR` or s3:// place for each run's signed report (default: reports in the data folder)")
	flags.StringVar(&f.backup.place, "backup", "", "`PLACE` of a backup that each run refreshes")
	// The places are checked later, since a flag's own error would print a password.
	flags.Func("source", "`PLACE` to read and never change: a folder, a bucket or a gateway; may be repeated", func(places string) error {
		for place := range strings.Lines(places) {
			if place = strings.TrimSpace(place); place != "" {
				f.sources = append(f.sources, place)
			}
		}
		if strings.TrimSpace(places) == "" { // mostly a shell variable that was not set
			return errors.New("it must name a place")
		}
		return nil
	})
	asSettings(flags, "inbox", "source", "settle", "report-dir", "backup")
	f.backup.addEncryptTo(command)
	f.addDating(command)
	f.addPattern(command)
	signingKeyFlag(command, &f.keyPath)
}

func (a *app) newNightly(f *nightlyFlags) (*pipeline.Nightly, error) {
	if f.inbox == "" && len(f.sources) == 0 {
		return nil, usagef("give an --inbox, a --source, or both")
	} else if f.inbox == "" && f.flags.Changed("inbox") || inputs.IsRemote(f.inbox) || f.Settle < 0 {
		return nil, usagef("--inbox must name a folder, and --settle cannot be negative")
	}
	// With an external database, a key and a place for reports, there need be no data folder.
	dataDir, err := a.dataFolder()
	if err != nil && (a.databaseURL == "" || a.emptySetting != nil) {
		return nil, err
	} else if err != nil && (f.keyPath == "" || f.reportDir == "") {
		return nil, usagef("there is no home folder; give --signing-key and --report-dir, or --data-dir")
	}
	reportDir := cmp.Or(f.reportDir, filepath.Join(dataDir, "reports"))
	a.folders = pipeline.Folders{Inbox: f.inbox, Reports: reportDir, Backup: f.backup.place}
	if strings.Contains(reportDir, "://") {
		if _, err := bucket.Parse(reportDir); err != nil {
			return nil, usagef("--report-dir: %w", err)
		}
		a.folders.Reports = ""
	}
	written := []ownPlace{
		{"data folder", dataDir}, {"folder of reports", reportDir}, {"signing key", f.keyPath},
		{"temporary folder", os.TempDir()}, {"backup", f.backup.place},
	}
	for _, own := range append(written, ownPlace{"roster", f.rosterPath}, ownPlace{"config file", a.configPath}) {
		if isWithin(own.path, f.inbox) {
			return nil, usagef("the %s is inside the inbox, whose files are destroyed; keep it elsewhere", own.what)
		}
	}
	watched, err := f.parseSources(append(written, ownPlace{"inbox", f.inbox}))
	if err != nil {
		return nil, err
	}
	var target *pipeline.BackupTarget
	if f.backup.place != "" {
		if target, err = f.backup.target(); err != nil {
			return nil, err
		}
	}
	keyPath, err := a.signingKeyPath(f.keyPath)
	return &pipeline.Nightly{
		Backup: target, Sources: watched, NamesDatabase: a.databaseURL != "" || a.dataDir != "",
		Inbox: f.inbox, Choice: f.Choice, Options: f.options,
		ReportDir: reportDir, KeyPath: keyPath, Version: reports.Version(version),
	}, err
}

// ownPlace is a folder, file or place in a bucket that a run uses.
type ownPlace struct{ what, path string }

// parseSources refuses a source in which the run would change something.
func (f *nightlyFlags) parseSources(written []ownPlace) (all []sources.Source, err error) {
	for _, place := range f.sources {
		source, err := sources.Parse(place)
		switch {
		case err != nil:
			return nil, usagef("--source: %w", err)
		case isWithin(source.Name, f.inbox):
			return nil, usagef("a source is inside the inbox, whose files are destroyed; keep it elsewhere")
		case slices.ContainsFunc(all, func(other sources.Source) bool { return other.Name == source.Name }):
			return nil, usagef("the source %s is given twice", redact.Printable(source.Name))
		}
		for _, own := range written {
			if isWithin(own.path, source.Name) {
				return nil, usagef("the %s is inside a source, where crumbs changes nothing; keep it elsewhere", own.what)
			}
		}
		all = append(all, source)
	}
	return all, nil
}

// isWithin reports whether path is dir or below it. Neither need exist yet, and both may be in buckets.
func isWithin(path, dir string) bool {
	if path == "" || dir == "" {
		return false
	} else if inputs.IsRemote(path) || inputs.IsRemote(dir) {
		return strings.HasPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
	}
	return strings.HasPrefix(resolved(path)+"/", strings.TrimSuffix(resolved(dir), "/")+"/")
}

func resolved(path string) string {
	path, _ = filepath.Abs(path) // without a working folder, using the path fails too
	if target, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return target
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}
