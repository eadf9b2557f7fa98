package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"filippo.io/age"
	"github.com/spf13/cobra"

	"crumbs/pg"
	"crumbs/pipeline"
	"crumbs/pipeline/backup"
	"crumbs/pipeline/backup/place"
)

// howToDestroy spares the rest of the data folder: the signing key, the reports, and often the inbox.
const howToDestroy = "To destroy a private database, stop its jobs and delete only `private-db` in its data folder; " +
	"on a server of your own, use `dropdb`."

type restoreFlags struct {
	importFlags
	identityPath string
	takeOver     bool
}

func (a *app) restoreCommand() *cobra.Command {
	var flags restoreFlags
	command := &cobra.Command{
		Use:   "restore PLACE",
		Short: "Load a backup into an empty database",
		Long: `Restore loads a backup into an empty database, and checks it. It leaves out the
days that have expired since, unless a hold keeps them. A damaged file in the
backup costs only the days of its date.

By default it is a drill: a trial that leaves your inboxes and backups with the
original database. With --take-over the new database gets them, and imports the
inbox files that are newer than the backup. For that it needs the roster, time
zone and pattern of your nightly run. Without them, the next run imports those.

The exit code is 3 if a date was lost, and 4 if the check finds a fault.`,
		Example: `  crumbs restore /mnt/backup/crumbs --data-dir /tmp/drill
  crumbs restore /mnt/backup/crumbs --take-over --identity backup.key`,
		Args: arguments("the place of a backup", 1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.restore(command.Context(), args[0], &flags)
		},
	}
	command.Flags().BoolVar(&flags.takeOver, "take-over", false, "put the new database in the place of the one that was backed up")
	command.Flags().StringVar(&flags.identityPath, "identity", "", "`FILE` with the age private key of an encrypted backup")
	flags.addDating(command)
	employeePatternFlag(command.Flags(), &flags.EmployeePattern)
	return command
}

func (f *restoreFlags) open(ctx context.Context, name string) (*backup.Source, error) {
	at, err := place.Parse(name)
	if err != nil {
		return nil, wrongUsage(err)
	}
	var identities []age.Identity
	if f.identityPath != "" {
		if identities, err = backup.ReadIdentities(f.identityPath); err != nil {
			return nil, err
		}
	}
	return backup.Open(ctx, at, identities)
}

func (a *app) restore(ctx context.Context, name string, flags *restoreFlags) error {
	source, err := flags.open(ctx, name)
	if err != nil {
		return err
	}
	request := pipeline.RestoreRequest{TakeOver: flags.takeOver, TrustClock: a.trustClock}
	if flags.takeOver {
		if request.Options, err = flags.options(); err != nil {
			return err
		}
	}
	at, err := a.location()
	if err != nil {
		return err
	}
	at.AsFound = true
	db, err := pg.OpenOrCreate(ctx, at)
	if err != nil {
		return err
	}
	restored, err := pipeline.Restore(ctx, db, source, &request)
	switch err = cmp.Or(err, db.Close()); {
	case errors.Is(err, pg.ErrNotEmpty):
		return fmt.Errorf("%w, and a restore replaces nothing; name another with --data-dir or --database-url, or destroy this one. %s", err, howToDestroy)
	case restored == nil:
		return fmt.Errorf("the restore did not finish: %w", err)
	}
	return cmp.Or(err, a.show(restoreResult{restored}))
}

type restoreResult struct{ *pipeline.Restored }

func (r restoreResult) verdict() error {
	if len(r.Faults) == 0 && r.LostDates() > 0 {
		return errSomeRejected
	}
	return notCompliantIf(len(r.Faults) > 0)
}

func (r restoreResult) write(w io.Writer) {
	fmt.Fprintf(w, "Restored %s of database %s, as of %s.\n", counted(r.Days, "day"), r.Database, moment(r.DaysAt))
	fmt.Fprintf(w, "Its holds, erasures, policy and ledger are as of %s; repeat any change that was made later.\n", moment(r.RulesAt))
	if r.Expired+r.Erased > 0 {
		fmt.Fprintf(w, "Not written: %s and %s.\n", counted(r.Expired, "expired day"), counted(r.Erased, "erased day"))
	}
	for _, f := range r.Damaged {
		if f.Date == nil {
			fmt.Fprintf(w, "%s is damaged or missing; its copy was used.\n", f.Name)
		} else {
			fmt.Fprintf(w, "%s is damaged, cut or missing: lost %s of %s.\n", f.Name, counted(f.Days, "day"), f.Date)
		}
	}
	if r.Missing > 0 {
		fmt.Fprintf(w, "The ledger counts %s that the backup could not give.\n", counted(r.Missing, "more day"))
	}
	if len(r.Faults) == 0 {
		fmt.Fprintln(w, "The check found no fault.")
	} else {
		fmt.Fprintf(w, "The check found %s; run `crumbs incident list`. The first: %s\n", counted(len(r.Faults), "fault"), r.Faults[0])
	}
	if r.LostHolds > 0 {
		fmt.Fprintf(w, "The backup lacks %s. A hold on everyone stands in for each until you repeat it; `crumbs hold list` shows them.\n", counted(r.LostHolds, "hold"))
	}
	if !r.TakeOver {
		fmt.Fprintln(w, "\nThis is a drill: the inboxes and backups stay with the original database.")
		fmt.Fprintln(w, "It is still a copy of every trail, which the original's purges and erasures do not reach. Destroy it when you are done.\n"+howToDestroy)
		return
	}
	if files := r.Reimported; files.Done+files.Failed > 0 {
		fmt.Fprintf(w, "Imported again: %s in done/, %s in failed/.\n", counted(files.Done, "file"), grouped(files.Failed))
	}
	for _, path := range r.InboxesLeft {
		fmt.Fprintf(w, "The next `crumbs run` for the inbox %s imports again what is newer than the backup.\n", path)
	}
	writeBackupsLeft(w, r.BackupsLeft)
	fmt.Fprintln(w, "\nThis database has taken over the inboxes and backups. Point every host at it, and put the signing key back.")
	fmt.Fprintln(w, "If the other database exists, it is still a copy that no purge or erasure of this one reaches, so destroy it.\n"+howToDestroy)
}
