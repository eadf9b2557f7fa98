package main

import (
	"cmp"
	"context"
	"errors"
	"io"

	"crumbs/model/ledger"
	"crumbs/model/zones"
	"crumbs/pg"
	"crumbs/pipeline"

	"github.com/spf13/cobra"
)

// app is what all commands share.
type app struct {
	stdout    *output
	stderr    io.Writer
	lookupEnv func(string) (string, bool)

	databaseURL, dataDir, configPath string
	json                             bool

	by, reason string

	// checksClock says that the command is one that a doubtful clock stops.
	checksClock, trustClock bool
	command                 string // such as "hold add"
	folders                 pipeline.Folders
	// abort ends the command with an error.
	abort context.CancelCauseFunc

	// emptySetting is set if it is unclear which database is meant.
	emptySetting error

	started bool // flags and arguments were accepted
}

func (a *app) execute(ctx context.Context, args []string) int {
	ctx, a.abort = context.WithCancelCause(ctx)
	defer a.abort(nil)
	root := a.rootCommand()
	root.SetArgs(args)
	command, err := root.ExecuteContextC(ctx)
	if cause := context.Cause(ctx); errors.Is(cause, ledger.ErrClock) {
		err = cause
	}
	a.json = a.json || !a.started && asksForJSON(args)
	code := a.exitCode(err, command.CommandPath())
	return cmp.Or(a.exitCode(a.stdout.flush(), command.CommandPath()), code)
}

// Help lists each group in the order given below.
func init() { cobra.EnableCommandSorting = false }

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "crumbs",
		Short: "Load location trails into PostgreSQL, destroy them on time, and prove it",
		Long: `crumbs loads field technicians' location trails into PostgreSQL, destroys them
on time, and proves that it did. Without --database-url it runs a private
database of its own.

Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done but some input was rejected
or cut short, 4 not compliant.`,
		Example: `  crumbs demo
  crumbs import exports/
  crumbs purge
  crumbs report --out audit.html`,
		Version:       version + " (time zone rules " + zones.RulesVersion() + ")",
		SilenceErrors: true,
		SilenceUsage:  true,
		PersistentPreRunE: func(command *cobra.Command, _ []string) error {
			operator, err := a.operator(command)
			command.SetContext(pg.WithOperator(command.Context(), operator))
			err = cmp.Or(err, a.applySettings(command), command.ValidateRequiredFlags(), command.ValidateFlagGroups())
			a.started, a.checksClock, a.command = err == nil, needsRightClock(command), commandName(command)
			return err
		},
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)

	flags := root.PersistentFlags()
	flags.StringVar(&a.databaseURL, "database-url", "", "PostgreSQL `URL`; without it, the private database")
	flags.StringVar(&a.dataDir, "data-dir", "", "`DIR` of the private database and the signing key (default: your data folder)")
	flags.BoolVar(&a.trustClock, "trust-clock", false, "go on even if the database's clock seems wrong, and record that")
	asSettings(flags, "database-url", "data-dir", "trust-clock")
	flags.StringVar(&a.configPath, "config", "", "TOML `FILE` of settings [$CRUMBS_CONFIG]")
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON object")

	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Start here:", []*cobra.Command{a.demoCommand(), a.importCommand(), a.getCommand(), a.purgeCommand(), a.reportCommand()}},
		{"Requests and rules:", []*cobra.Command{a.listCommand(), a.exportCommand(), a.eraseCommand(), a.holdCommand(), a.retractCommand(), a.policyCommand(), a.rosterCommand()}},
		{"Evidence:", []*cobra.Command{a.verifyCommand(), a.logCommand(), a.incidentCommand(), a.keyCommand()}},
		{"Nightly work:", []*cobra.Command{a.runCommand(), a.serveCommand(), a.statusCommand(), a.inboxCommand(), a.sourceCommand(), a.backupCommand(), a.restoreCommand()}},
		{"Large imports and the database:", []*cobra.Command{a.backfillCommand(), a.workerCommand(), a.migrateCommand(), a.grantCommand(), a.psqlCommand()}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	a.addOperatorFlags(root)
	return root
}

// parentCommand groups commands, and takes an unknown one as wrong usage.
func parentCommand(use, short string, children ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error {
		return usagef("%s needs a subcommand", use)
	}}
	parent.AddCommand(children...)
	return parent
}
