package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"crumbs/importers/bucket"
	"crumbs/pg"
	"crumbs/pipeline/backup"
)

func (a *app) backupForgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "forget PLACE|ID",
		Short: "Destroy a backup, and stop managing its place",
		Long: `Forget destroys a backup's files and stops managing its place. This cannot be
undone. If this host cannot reach the files, or another database has taken them
over, they stay, and reports say that a copy was left.`,
		Example: `  crumbs backup forget /mnt/backup/crumbs --yes`,
		Args:    arguments("the place or id of a backup", 1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				forgotten, err := backup.Forget(ctx, db, args[0], !a.isPreview())
				return &forgottenBackup{a.isPreview(), forgotten}, err
			})
		},
	}
}

type forgottenBackup struct {
	DryRun bool `json:"dryRun"`
	backup.Forgotten
}

func (f *forgottenBackup) write(w io.Writer) {
	days := counted(f.Days, "day")
	switch {
	case f.DryRun && f.Destroyed:
		fmt.Fprintf(w, "This would destroy the backup in %s, with %s, and drop it.\n", f.Place, days)
	case f.Destroyed && bucket.IsURL(f.Place):
		fmt.Fprintf(w, "Removed the backup in %s, and dropped it. What it held, %s, is no longer retrievable.\n", f.Place, days)
	case f.Destroyed:
		fmt.Fprintf(w, "Destroyed the backup in %s, with %s, and dropped it.\n", f.Place, days)
	case f.DryRun:
		fmt.Fprintf(w, "The backup in %s %s.\nThis would drop it without destroying its %s.\n", f.Place, f.State.Describe(), days)
	default:
		fmt.Fprintf(w, "The backup in %s %s.\nDropped it without destroying its %s. Unless another database has taken it over, delete it yourself.\n",
			f.Place, f.State.Describe(), days)
	}
}
