package main

import (
	"context"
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
		Short: "Let an analyst's PostgreSQL role read the trails in SQL",
		Long: `Grant lets an existing PostgreSQL role read the views crumbs.days and
crumbs.points, and nothing else. They have everyone's trails, but no expired or
erased day.

"crumbs log" shows the grant, but cannot show what the role reads. A backup has
no roles or grants, so grant again after a restore.`,
		Example: `  crumbs grant analyst --reason 'route planning'
  crumbs grant analyst --revoke`,
		Args: arguments("a role", 1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			// The ledger takes no free text, so the role goes into the log with the command.
			operator, err := a.operator(command)
			if err != nil {
				return err
			}
			operator.Command += fmt.Sprintf(" %+q", args[0])
			return a.showJob(pg.WithOperator(command.Context(), operator), func(ctx context.Context, db *pg.DB) (result, error) {
				granted, err := pipeline.Grant(ctx, db, args[0], revoke)
				return grantResult{granted}, err
			})
		},
	}
	command.Flags().BoolVar(&revoke, "revoke", false, "take the views away from the role again")
	return command
}

type grantResult struct{ pipeline.Granted }

func (r grantResult) write(w io.Writer) {
	can := "can now"
	if len(r.Views) == 0 {
		can = "can no longer"
	}
	fmt.Fprintf(w, "%+q %s read %s.\n", r.Role, can, strings.Join(pg.ReaderViews, " and "))
	if len(r.OtherTables) > 0 {
		fmt.Fprintf(w, "By grants that crumbs did not make, it can read %s.\n", strings.Join(r.OtherTables, ", "))
	}
}
