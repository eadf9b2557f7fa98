package main

import (
	"fmt"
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
		Short: "Show the last runs, what is overdue, and open faults",
		Long: `Status shows how the last run, import and purge ended, and what waits in the
table and in the inboxes. It is quick and changes nothing, so a monitor can call
it. The exit code is 4 if anything is overdue, if no purge has finished within
the grace period, or if a check has found a fault that is still open.

It says whether anything needs attention now. Whether a period was compliant is
for "crumbs report" to say.`,
		Example: `  crumbs status
  crumbs status --json`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				status, err := pipeline.ReadStatus(command.Context(), db)
				if err == nil {
					err = show(a, status, func(w io.Writer) { writeStatus(w, &status) })
				}
				if err == nil && !status.Compliant {
					return errNotCompliant
				}
				return err
			})
		},
	}
}

func writeStatus(w io.Writer, s *pipeline.Status) {
	line := func(label, format string, args ...any) {
		fmt.Fprintf(w, "%-13s%s\n", label+":", fmt.Sprintf(format, args...))
	}
	line("Status", "%s", verdictOf(s))
	line("Database", "%s", s.Database)
	for _, last := range s.Jobs {
		label, ago := "Last "+last.Job.String(), duration(s.Now.Unix()-last.EndedAt.Unix())
		switch {
		case last.EndedAt.IsZero():
			line(label, "never")
		case last.Failed:
			line(label, "%s, %s ago, FAILED", moment(last.EndedAt), ago)
		default:
			line(label, "%s, %s ago", moment(last.EndedAt), ago)
		}
	}
	line("Days", "%s overdue, %s awaiting their purge", grouped(s.DaysOverdue), grouped(s.DaysAwaiting))
	line("Inbox files", "%s overdue, %s in failed/, %s waiting", grouped(s.FilesOverdue), grouped(s.FilesFailed), grouped(s.FilesWaiting))
	if s.Employees > 0 {
		line("Phones", "%s of %s silent for %d days or more, %s keeping expired days; see `crumbs list`",
			grouped(s.PhonesSilent), grouped(s.Employees), pipeline.SilentAfterDays, grouped(s.PhonesKeepExpired))
	}
	for _, fault := range s.OpenFaults {
		line("Fault", "%s, found %s", fault.Code.Label(), moment(fault.FoundAt))
	}
	if s.InboxesUnseen > 0 {
		line("Inboxes", "%d cannot be seen from here, and count as their last sweep left them", s.InboxesUnseen)
	}
	if s.ErasuresHeld+s.ErasuresUnfinished > 0 {
		line("Erasures", "%s unfinished, %s held", grouped(s.ErasuresUnfinished), grouped(s.ErasuresHeld))
	}
	for _, place := range slices.Sorted(maps.Keys(s.Overdue)) {
		if place != retention.Table && place != retention.Inboxes {
			line("Overdue", "%s in %s", grouped(s.Overdue[place]), place)
		}
	}
	if s.NewerPostgres > 0 {
		line("PostgreSQL", "%d is installed; move to it with `crumbs migrate --upgrade-postgres` before the old one is removed", s.NewerPostgres)
	}
	for i := range s.Backups {
		if b := &s.Backups[i]; b.RefreshedAt.IsZero() {
			line("Backup", "%s", backupState(b))
		} else {
			line("Backup", "%s old, %s", duration(s.Now.Unix()-b.RefreshedAt.Unix()), backupState(b))
		}
	}
	if s.HoldsInForce > 0 {
		line("Holds", "%s in force", grouped(s.HoldsInForce))
	}
}

func verdictOf(s *pipeline.Status) string {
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
