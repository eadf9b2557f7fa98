package main

import (
	"context"
	"io"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline"
)

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Say whether anything needs attention now",
		Long: `Status shows how the last run, import and purge ended, and what is waiting. It
is quick and changes nothing, so a monitor can call it. To learn whether a past
period was compliant, use "crumbs report".

The exit code is 4 if anything is or may be overdue, if no purge has finished
within the grace period, if a backup is ahead or unreadable, or if a fault is
open.`,
		Example: `  crumbs status
  crumbs status --json`,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				status, err := pipeline.ReadStatus(ctx, db)
				return &statusResult{status}, err
			})
		},
	}
}

type statusResult struct{ pipeline.Status }

func (s *statusResult) verdict() error { return notCompliantIf(!s.Compliant) }

func (s *statusResult) write(w io.Writer) {
	fieldLine(w, "Status", "%s", statusInWords(&s.Status))
	fieldLine(w, "Database", "%s", s.Database)
	for _, last := range s.Jobs {
		label := "Last " + last.Job.String()
		switch {
		case last.EndedAt.IsZero():
			fieldLine(w, label, "never")
		case last.Failed:
			fieldLine(w, label, "%s, %s, FAILED", moment(last.EndedAt), ago(last.EndedAt, s.Now))
		default:
			fieldLine(w, label, "%s, %s", moment(last.EndedAt), ago(last.EndedAt, s.Now))
		}
	}
	fieldLine(w, "Days", "%s overdue, %s awaiting their purge", grouped(s.DaysOverdue), grouped(s.DaysAwaiting))
	fieldLine(w, "Inbox files", "%s overdue, %s in failed/, %s waiting", grouped(s.FilesOverdue), grouped(s.FilesFailed), grouped(s.FilesWaiting))
	if s.Employees > 0 {
		fieldLine(w, "Phones", "%s of %s silent for %d days or more, %s keeping expired days; see `crumbs list`",
			grouped(s.PhonesSilent), grouped(s.Employees), pipeline.SilentAfterDays, grouped(s.PhonesKeepExpired))
	}
	for _, fault := range s.OpenFaults {
		fieldLine(w, "Fault", "%s, found %s", fault.Code.Label(), moment(fault.FoundAt))
	}
	if s.InboxesUnseen > 0 {
		fieldLine(w, "Inboxes", "%d cannot be seen from this host; their files count as they were last seen", s.InboxesUnseen)
	}
	if s.ErasuresHeld+s.ErasuresUnfinished > 0 {
		fieldLine(w, "Erasures", "%s unfinished, %s held", grouped(s.ErasuresUnfinished), grouped(s.ErasuresHeld))
	}
	for _, place := range slices.Sorted(maps.Keys(s.Overdue)) {
		if place != retention.Table && place != retention.Inboxes {
			fieldLine(w, "Overdue", "%s in %s", grouped(s.Overdue[place]), place)
		}
	}
	if s.NewerPostgres > 0 {
		fieldLine(w, "PostgreSQL", "%d is installed; move to it with `crumbs migrate --upgrade-postgres` before the old one is removed", s.NewerPostgres)
	}
	for i := range s.Backups {
		if b := &s.Backups[i]; b.RefreshedAt.IsZero() {
			fieldLine(w, "Backup", "%s", backupState(b))
		} else {
			fieldLine(w, "Backup", "%s, %s", backupState(b), ago(b.RefreshedAt, s.Now))
		}
	}
	if s.HoldsInForce > 0 {
		fieldLine(w, "Holds", "%s in force", grouped(s.HoldsInForce))
	}
}

func statusInWords(s *pipeline.Status) string {
	switch {
	case s.WrongTimes:
		return "NEEDS ATTENTION: the ledger has entries dated after the database's clock; check the clock, then run `crumbs incident list`"
	case len(s.OpenFaults) > 0:
		return "NEEDS ATTENTION: a check found a fault; run `crumbs incident list`"
	case s.PurgingStopped:
		return "NEEDS ATTENTION: no purge has finished since " + moment(s.UnpurgedSince) + "; run `crumbs purge`, and check its schedule"
	case len(s.Overdue) > 0:
		return "NEEDS ATTENTION: expired data is overdue; run `crumbs purge`"
	case s.MaybeOverdue:
		return "NEEDS ATTENTION: an inbox or a backup that this host cannot see may be overdue; run `crumbs purge` where it can be seen"
	case s.BackupStuck:
		return "NEEDS ATTENTION: a backup is in a state in which no purge can change it; run `crumbs backup list`"
	}
	return "ok: nothing is overdue, and no fault is open"
}
