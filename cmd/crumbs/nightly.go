package main

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/pipeline"
	"crumbs/pipeline/inbox"
	"crumbs/reports"
)

// nightlyFlags are the flags that run and serve share.
type nightlyFlags struct {
	importFlags
	inbox.Choice
	backup                    backupFlags
	inbox, reportDir, keyPath string
}

func (f *nightlyFlags) add(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.inbox, "inbox", "", "`DIR` where exports arrive; crumbs creates it, and destroys its files on time")
	flags.DurationVar(&f.Settle, "settle", inbox.DefaultSettle, "`TIME` that an upload must have been unchanged to count as finished")
	flags.StringVar(&f.reportDir, "report-dir", "", "`DIR` for each run's signed report (default: reports in the data folder)")
	flags.StringVar(&f.backup.place, "backup", "", "`PLACE` of a backup that each run refreshes")
	asSettings(flags, "inbox", "settle", "report-dir", "backup")
	f.backup.addEncryptTo(command)
	f.addDating(command)
	f.addPattern(command)
	signingKeyFlag(command, &f.keyPath)
	cobra.CheckErr(command.MarkFlagRequired("inbox"))
}

func (a *app) newNightly(f *nightlyFlags) (*pipeline.Nightly, error) {
	if f.inbox == "" || f.Settle < 0 {
		return nil, usagef("--inbox must name a folder, and --settle cannot be negative")
	}
	dataDir, err := a.dataFolder()
	if err != nil {
		return nil, err
	}
	reportDir := cmp.Or(f.reportDir, filepath.Join(dataDir, "reports"))
	for _, own := range [][2]string{
		{"data folder", dataDir}, {"folder of reports", reportDir}, {"signing key", f.keyPath}, {"roster", f.rosterPath},
		{"config file", a.configPath}, {"temporary folder", os.TempDir()}, {"backup", f.backup.place},
	} {
		if what, path := own[0], own[1]; path != "" && isWithin(path, f.inbox) {
			return nil, usagef("the %s is inside the inbox, whose files are destroyed; keep it elsewhere", what)
		}
	}
	a.folders = pipeline.Folders{Inbox: f.inbox, Reports: reportDir, Backup: f.backup.place}
	var target *pipeline.BackupTarget
	if f.backup.place != "" {
		if target, err = f.backup.target(); err != nil {
			return nil, err
		}
	}
	keyPath, err := a.signingKeyPath(f.keyPath)
	return &pipeline.Nightly{
		Backup: target,
		Inbox:  f.inbox, Choice: f.Choice, Options: f.options,
		ReportDir: reportDir, KeyPath: keyPath, Version: reports.Version(version),
	}, err
}

// isWithin reports whether path is dir or below it. Neither need exist yet.
func isWithin(path, dir string) bool {
	return strings.HasPrefix(resolved(path)+"/", strings.TrimSuffix(resolved(dir), "/")+"/")
}

func resolved(path string) string {
	path, _ = filepath.Abs(path) // without a working folder, using the path fails too
	if target, err := filepath.EvalSymlinks(path); err == nil || path == filepath.Dir(path) {
		return target
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}
