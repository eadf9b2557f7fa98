package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/pg"
	"crumbs/pipeline"
)

func (a *app) grantCommand() *cobra.Command {
	var revoke bool
	command := &cobra.Command{
		Use:   "grant ROLE",
		Short: "Let a PostgreSQL role read the views crumbs.days and crumbs.points",
		Long: `Grant lets an existing PostgreSQL role read the views crumbs.days and
crumbs.points, and nothing else. They hide expired and erased days.

The log records the grant, but not what the role reads. A backup holds no roles
or grants, so grant again after a restore.`,
		Example: `  crumbs grant analyst --reason 'route planning'
  crumbs grant analyst --revoke`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			// The ledger takes no free text, so the role goes into the log with the command.
			operator, err := a.operator(command)
			if err != nil {
				return err
			}
			operator.Command += fmt.Sprintf(" %+q", args[0])
			ctx := pg.WithOperator(command.Context(), operator)
			return a.withDB(ctx, pg.Open, func(db *pg.DB) error {
				granted, err := pipeline.Grant(ctx, db, args[0], revoke)
				if err != nil {
					return err
				}
				return show(a, granted, func(w io.Writer) { writeGranted(w, granted) })
			})
		},
	}
	command.Flags().BoolVar(&revoke, "revoke", false, "take the views away from the role again")
	return command
}

func writeGranted(w io.Writer, granted pipeline.Granted) {
	can := "can now"
	if len(granted.Views) == 0 {
		can = "can no longer"
	}
	fmt.Fprintf(w, "%+q %s read %s.\n", granted.Role, can, strings.Join(pg.ReaderViews, " and "))
	if len(granted.OtherTables) > 0 {
		fmt.Fprintf(w, "By grants that crumbs did not make, it can read %s.\n", strings.Join(granted.OtherTables, ", "))
	}
}
