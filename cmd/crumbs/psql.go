package main

import (
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crumbs/pg"
	"crumbs/pipeline"
)

func (a *app) psqlCommand() *cobra.Command {
	var forPsql []string // the arguments that are not crumbs' own
	return &cobra.Command{
		Use:   "psql [PSQL ARGUMENTS]",
		Short: "Open psql on the database",
		Long: `Psql opens PostgreSQL's own command line on the database, and passes on all
arguments but crumbs' flags. It connects as the owner, who sees expired days as
well. So "crumbs log" and reports count it as a reading of everyone's trails.`,
		Example: `  crumbs psql
  crumbs psql --reason 'ticket 4711' -c 'SELECT count(*) FROM crumbs.tracking'`,
		DisableFlagParsing: true,
		Args: func(command *cobra.Command, args []string) (err error) {
			forPsql, err = takeOwnFlags(command, args)
			return err
		},
		RunE: func(command *cobra.Command, _ []string) error {
			if len(forPsql) == 1 && (forPsql[0] == "--help" || forPsql[0] == "-h") {
				return command.Help()
			}
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error { return a.runPsql(command.Context(), db, forPsql) })
		},
	}
}

// takeOwnFlags parses crumbs' own flags, and gives the other arguments.
func takeOwnFlags(command *cobra.Command, args []string) (others []string, err error) {
	var own []string
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.AddFlagSet(command.InheritedFlags())
	flags.AddFlag(command.Flags().Lookup("by"))
	flags.AddFlag(command.Flags().Lookup("reason"))
	for len(args) > 0 && args[0] != "--" {
		name, _, hasValue := strings.Cut(args[0], "=")
		flag, n := flags.Lookup(strings.TrimPrefix(name, "--")), 1
		if flag == nil || !strings.HasPrefix(name, "--") {
			others, args = append(others, args[0]), args[1:]
			continue
		}
		if !hasValue && flag.NoOptDefVal == "" {
			n = min(2, len(args))
		}
		own, args = append(own, args[:n]...), args[n:]
	}
	return append(others, args[min(1, len(args)):]...), flags.Parse(own)
}

func (a *app) runPsql(ctx context.Context, db *pg.DB, args []string) error {
	psql, err := pipeline.Psql(ctx, db, args)
	if err != nil {
		return err
	}
	psql.Stdin, psql.Stdout, psql.Stderr = os.Stdin, a.stdout.direct(), os.Stderr
	var failed *exec.ExitError
	if err := psql.Run(); !errors.As(err, &failed) {
		return err
	}
	return exitError{code: cmp.Or(max(failed.ExitCode(), 0), exitFailed)}
}
