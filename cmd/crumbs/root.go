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

	// These are the shared flags.
	databaseURL, dataDir, configPath string
	json, trustClock, yes, dryRun    bool
	by, reason                       string

	traits  traits // of the command that runs
	started bool   // its command line was accepted
	// folders are those that the command line names, which the database may not know yet.
	folders pipeline.Folders
	// abort ends the command with an error.
	abort context.CancelCauseFunc
	// emptySetting is the error for a command that needs a database, if it is unclear which is meant.
	emptySetting error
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
	// The JSON object is printed last, as it may have gained the error.
	return cmp.Or(a.exitCode(a.stdout.flush(), command.CommandPath()), code)
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   "crumbs",
		Short: "Load location trails into PostgreSQL, destroy them on time, and prove it",
		Long: `crumbs loads field technicians' location trails into PostgreSQL, destroys them
on time, and proves that it did. It runs its own database unless you name one.`,
		Example: `  crumbs demo
  crumbs import exports/
  crumbs purge
  crumbs report --out audit.html`,
		Version:           version + " (time zone rules " + zones.RulesVersion() + ")",
		SilenceErrors:     true,
		SilenceUsage:      true,
		PersistentPreRunE: a.prepare,
	}
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetHelpFunc(writeHelp)
	root.SetFlagErrorFunc(explainFlagError)

	flags := root.PersistentFlags()
	flags.StringVar(&a.databaseURL, "database-url", "", "`URL` of your own PostgreSQL, in place of the private database")
	flags.StringVar(&a.dataDir, "data-dir", "", "`DIR` of the private database and the signing key (default: in your home folder)")
	flags.BoolVar(&a.trustClock, "trust-clock", false, "go on even if the database's clock seems wrong, and record that")
	asSettings(flags, "database-url", "data-dir", "trust-clock")
	flags.StringVar(&a.configPath, "config", "", "`FILE` of settings, in TOML [$CRUMBS_CONFIG]")
	flags.BoolVar(&a.json, "json", false, "print the result as one JSON object")

	group := func(title string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: title, Title: title + ":"})
		for _, command := range commands {
			command.GroupID = title
		}
		root.AddCommand(commands...)
	}
	group("Start here", a.demoCommand(), a.importCommand(), a.getCommand(), a.purgeCommand(), a.reportCommand())
	group("People and rules", a.listCommand(), a.exportCommand(), a.eraseCommand(), a.holdCommand(), a.retractCommand(), a.policyCommand(), a.rosterCommand())
	group("Evidence", a.verifyCommand(), a.logCommand(), a.incidentCommand(), a.keyCommand())
	group("Nightly work", a.runCommand(), a.serveCommand(), a.statusCommand(), a.inboxCommand(), a.sourceCommand(), a.backupCommand(), a.restoreCommand())
	group("Administration", a.backfillCommand(), a.workerCommand(), a.migrateCommand(), a.grantCommand(), a.psqlCommand())
	root.SetHelpCommand(helpCommand())
	root.InitDefaultCompletionCmd()

	for _, command := range commandsBelow(root) {
		if command.Name() == "completion" {
			command.GroupID, command.Short = "Administration", "Print a script that completes commands in your shell"
			needingSubcommand(command)
		} else if command.Args == nil {
			command.Args = noArguments
		}
		command.Flags().SortFlags = false // a command's own come before the shared ones
		a.addSharedFlags(command)
	}
	return root
}

// prepare runs before every command, once its flags are parsed.
func (a *app) prepare(command *cobra.Command, _ []string) error {
	a.traits = commandTraits[commandName(command)]
	operator, err := a.operator(command)
	command.SetContext(pg.WithOperator(command.Context(), operator))
	err = cmp.Or(err, noEmptyFlag(command), atMostOne(command, "yes", "dry-run"), a.applySettings(command))
	a.started = err == nil
	return err
}
