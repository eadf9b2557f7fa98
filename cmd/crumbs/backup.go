package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"crumbs/importers/bucket"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/backup"
	"crumbs/pipeline/backup/place"
	"crumbs/pipeline/inbox"
)

type backupsResult struct {
	Backups []backup.Info `json:"backups"`
}

type forgottenBackup struct {
	DryRun bool `json:"dryRun"`
	backup.Forgotten
}

// backupFlags say where a backup goes, and who can read it.
type backupFlags struct {
	place      string
	recipients []string
}

func (f *backupFlags) addEncryptTo(command *cobra.Command) {
	const usage = "age public `KEY` to encrypt the backup to, or several with commas (default: those that it has)"
	// The keys are checked later, since a flag's own error would print a private key given by mistake.
	command.Flags().Func("encrypt-to", usage, func(text string) error {
		f.recipients = append(f.recipients, strings.Split(text, ",")...)
		return nil
	})
	asSettings(command.Flags(), "encrypt-to")
}

func (f *backupFlags) target() (*pipeline.BackupTarget, error) {
	at, err := place.Parse(f.place)
	if err != nil {
		return nil, wrongUsage(err)
	}
	if inbox.Encloses(at.String()) {
		return nil, usagef("the backup is inside an inbox, whose files are destroyed; keep it elsewhere")
	}
	recipients, err := backup.CheckRecipients(f.recipients)
	return &pipeline.BackupTarget{Place: at, Recipients: recipients}, wrongUsage(err)
}

func onePlace(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes the place of one backup", command.CommandPath())
	}
	return nil
}

func (a *app) backupCommand() *cobra.Command {
	var flags backupFlags
	command := &cobra.Command{
		Use:   "backup PLACE",
		Short: "Make or refresh a backup that obeys retention",
		Long: `Backup copies the database into a folder that crumbs owns, while imports go on.
It writes only the dates that have changed, and leaves the last backup whole if
it is stopped. From then on, purges and erasures reach the backup too, and every
change to the holds or the policy is written to it at once.

While a check of the database fails, it only removes expired and erased days, and
exits with 4. The signing key is not in a backup.

PLACE may be s3://BUCKET/PREFIX, in a bucket without Object Lock.`,
		Example: `  crumbs backup /mnt/backup/crumbs
  crumbs backup /mnt/backup/crumbs --encrypt-to "$(age-keygen -y backup.key)"`,
		Args: onePlace,
		RunE: func(command *cobra.Command, args []string) error {
			flags.place, a.folders.Backup = args[0], args[0]
			target, err := flags.target()
			if err != nil {
				return err
			}
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				result, err := pipeline.Backup(command.Context(), db, target)
				if err == nil {
					err = show(a, result, func(w io.Writer) { writeRefreshed(w, &result) })
				}
				if err == nil && result.State == retention.BackupFrozen {
					return errNotCompliant
				}
				return err
			})
		},
	}
	flags.addEncryptTo(command)
	command.AddCommand(a.backupListCommand(), a.backupForgetCommand())
	return command
}

func writeRefreshed(w io.Writer, r *backup.Refreshed) {
	if r.State == retention.BackupFrozen {
		fmt.Fprintf(w, "No day was copied to %s, because a check of the database fails; `crumbs incident list` says why.\n", r.Place)
		fmt.Fprintf(w, "Expired and erased days were removed from it. It keeps %s.\n", counted(r.Days, "day"))
		return
	}
	how := "not encrypted"
	if r.Encrypted {
		how = "encrypted"
	}
	fmt.Fprintf(w, "Backed up %s to %s: %s, %s. Wrote %s of %s.\n",
		counted(r.Days, "day"), r.Place, humanize.Bytes(uint64(r.Bytes)), how, grouped(r.DatesWritten), counted(r.Dates, "date"))
	for _, name := range r.Repaired {
		fmt.Fprintf(w, "%s was damaged or missing, and was replaced; check that disk.\n", name)
	}
}

func (a *app) backupListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the backups, with their age and state",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				all, err := pipeline.ListBackups(command.Context(), db)
				if err != nil {
					return err
				}
				return show(a, backupsResult{all}, func(w io.Writer) {
					fmt.Fprintf(w, "%s on record.\n", counted(len(all), "backup"))
					for i := range all {
						fmt.Fprintf(w, "%s (id %s)\n  %s\n", all[i].Place, all[i].ID, backupState(&all[i].BackupInfo))
					}
				})
			})
		},
	}
}

func backupState(b *retention.BackupInfo) string {
	text := b.State.Describe()
	if !b.RefreshedAt.IsZero() {
		text += fmt.Sprintf("; %s as of %s", counted(b.Days, "day"), moment(b.RefreshedAt))
	}
	if b.Overdue > 0 {
		text += fmt.Sprintf("; %s OVERDUE", grouped(b.Overdue))
	}
	return text
}

func (a *app) backupForgetCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:   "forget PLACE|ID",
		Short: "Destroy a backup, and drop it from the record",
		Long: `Forget destroys a backup's files and stops managing its place. If this host cannot
reach them, or another database has taken them over, it destroys nothing, and the
ledger and reports say that a copy was left. Without --yes it only previews.`,
		Example: `  crumbs backup forget /mnt/backup/crumbs --yes`,
		Args:    onePlace,
		RunE: func(command *cobra.Command, args []string) error {
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				forgotten, err := backup.Forget(command.Context(), db, args[0], yes)
				if err != nil {
					return err
				}
				result := forgottenBackup{!yes, forgotten}
				return show(a, result, result.write)
			})
		},
	}
	confirmFlags(command, &yes, "destroy and drop it")
	return command
}

func (f *forgottenBackup) write(w io.Writer) {
	days := counted(f.Days, "day")
	switch {
	case f.DryRun && f.Destroyed:
		fmt.Fprintf(w, "This would destroy the backup in %s, with %s, and drop it. Add --yes to do so.\n", f.Place, days)
	case f.Destroyed && bucket.IsURL(f.Place):
		fmt.Fprintf(w, "Removed the backup in %s, and dropped it. What it held, %s, is no longer retrievable.\n", f.Place, days)
	case f.Destroyed:
		fmt.Fprintf(w, "Destroyed the backup in %s, with %s, and dropped it.\n", f.Place, days)
	case f.DryRun:
		fmt.Fprintf(w, "The backup in %s %s.\nThis would drop it without destroying its %s. Add --yes to do so.\n", f.Place, f.State.Describe(), days)
	default:
		fmt.Fprintf(w, "The backup in %s %s.\nDropped it without destroying its %s. Unless another database has taken it over, delete it yourself.\n",
			f.Place, f.State.Describe(), days)
	}
}

// writeBackupsLeft names the backups that a command could not bring up to date.
func writeBackupsLeft(w io.Writer, backups []backup.Info) {
	for i := range backups {
		fmt.Fprintf(w, "The backup in %s %s.\n", backups[i].Place, backups[i].State.Describe())
	}
}

// saveRules follows every command that has changed the rules. The change stands whatever happens here.
func (a *app) saveRules(ctx context.Context, db *pg.DB) {
	left, err := pipeline.SaveRules(ctx, db)
	if errors.Is(err, pg.ErrBusy) {
		fmt.Fprintln(a.stderr, "The change is in force. The backup is being refreshed, and takes it in when that ends.")
		return
	} else if err != nil {
		fmt.Fprintf(a.stderr, "Could not write to %s.\n", withoutLogins(err))
	}
	if writeBackupsLeft(a.stderr, left); len(left) > 0 {
		fmt.Fprintln(a.stderr, "The change is in force, but a restore may lack it until `crumbs backup` has refreshed that backup.")
	}
}
