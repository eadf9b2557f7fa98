package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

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

// backupFlags say where a backup goes, and who can read it.
type backupFlags struct {
	place      string
	recipients []string
}

func (f *backupFlags) addEncryptTo(command *cobra.Command) {
	const usage = "encrypt the backup to this age public `KEY`, or several with commas (default: as it was last time)"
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

// checkNewPlace keeps a mistyped or guessed subcommand, such as "backup lsit" or
// "backup status", from copying every trail into a new folder of that name.
func checkNewPlace(command *cobra.Command, name string) error {
	if _, err := os.Stat(name); err == nil || strings.Contains(name, "/") || strings.Contains(strings.ToLower(name), "backup") {
		return nil
	}
	return usagef("%q is neither a folder nor a subcommand (%s); to back up into a new folder, write ./%[1]s", name, subcommandsOf(command))
}

func (a *app) backupCommand() *cobra.Command {
	var flags backupFlags
	command := &cobra.Command{
		Use:   "backup PLACE",
		Short: "Make or refresh a backup, which purges and erasures reach too",
		Long: `Backup copies the database into a folder or s3://BUCKET/PREFIX, while imports go
on. It writes only the dates that have changed, and the last backup stays whole
if it is stopped. From then on, every purge, erasure, hold and change of policy
reaches the backup too. The signing key is not in it, so keep a copy of that.

While a fault is open, it copies no day, so that the last good ones stay. It
still removes expired and erased days, and exits with 4.`,
		Example: `  crumbs backup /mnt/backup/crumbs
  crumbs backup /mnt/backup/crumbs --encrypt-to "$(age-keygen -y backup.key)"`,
		Args: arguments("a place to back up to", 1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			flags.place, a.folders.Backup = args[0], args[0]
			target, err := flags.target()
			if err = cmp.Or(checkNewPlace(command, args[0]), err); err != nil {
				return err
			}
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				refreshed, err := pipeline.Backup(ctx, db, target)
				return &backupResult{refreshed}, err
			})
		},
	}
	flags.addEncryptTo(command)
	command.AddCommand(a.backupListCommand(), a.backupForgetCommand())
	return command
}

type backupResult struct{ backup.Refreshed }

func (r *backupResult) verdict() error { return notCompliantIf(r.State == retention.BackupFrozen) }

func (r *backupResult) write(w io.Writer) {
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
		RunE: func(command *cobra.Command, _ []string) error {
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				all, err := pipeline.ListBackups(ctx, db)
				return backupsResult{all}, err
			})
		},
	}
}

func (r backupsResult) write(w io.Writer) {
	fmt.Fprintf(w, "%s on record.\n", counted(len(r.Backups), "backup"))
	for _, b := range r.Backups {
		fmt.Fprintf(w, "%s (id %s)\n  %s\n", b.Place, b.ID, backupState(&b.BackupInfo))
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
		fmt.Fprintf(a.stderr, "Could not write to %s.\n", withoutLogins(err.Error()))
	}
	if writeBackupsLeft(a.stderr, left); len(left) > 0 {
		fmt.Fprintln(a.stderr, "The change is in force, but a restore may lack it until `crumbs backup` has refreshed that backup.")
	}
}
