package main

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/model/redact"
	"crumbs/pg"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/inboxes"
)

// A folder may hold thousands of failed files. --json lists them all.
const inboxFilesShown = 200

type inboxesResult struct {
	Inboxes []inboxes.Info `json:"inboxes"`
}

type discardResult struct {
	DryRun bool `json:"dryRun"`
	inboxes.Discarded
}

type forgetResult struct {
	DryRun bool         `json:"dryRun"`
	Inbox  inboxes.Info `json:"inbox"`
}

func (a *app) inboxCommand() *cobra.Command {
	return parentCommand("inbox", "See what waits or failed in inboxes, and clear it",
		a.inboxListCommand(), a.inboxDiscardCommand(), a.inboxForgetCommand())
}

func (a *app) inboxListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the inboxes, and the files that wait or have failed",
		Long: `List shows each inbox of the database, and why its files wait or have failed. An
inbox that this host cannot see is shown as its last sweep left it.`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				inboxes, err := inboxes.List(command.Context(), db)
				if err != nil && len(inboxes) == 0 {
					return err
				}
				result := inboxesResult{inboxes}
				return cmp.Or(err, show(a, result, result.write))
			})
		},
	}
}

func (a *app) inboxDiscardCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:   "discard PATH",
		Short: "Destroy a file in an inbox before its time",
		Long: `Discard destroys one upload, or all that lies in a folder of failed/, and records
that in the ledger. Use it for a file that cannot be read and so keeps an erasure
unfinished. It also destroys a file that a hold keeps. Without --yes it only
names the files and those holds.`,
		Example: `  crumbs inbox discard inbox/failed/20270104T023000Z-K7QX2M/phone.cblite2
  crumbs inbox discard inbox/failed --yes`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			// The upload itself may be a link, which must not be followed.
			path, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			path = filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				discarded, err := inboxes.Discard(command.Context(), db, path, yes)
				if err != nil && discarded.Left == 0 {
					return err
				}
				result := discardResult{!yes, discarded}
				return cmp.Or(err, show(a, result, result.write))
			})
		},
	}
	confirmFlags(command, &yes, "destroy the files; this cannot be undone")
	return command
}

func (a *app) inboxForgetCommand() *cobra.Command {
	var yes bool
	command := &cobra.Command{
		Use:   "forget PATH|ID",
		Short: "Drop an inbox that is gone",
		Long: `Forget tells the database that an inbox and its files have been destroyed, so
that erasures and reports no longer wait for it. The ledger records that, and
files that were overdue stay on record. An inbox that this host can see is
refused. Without --yes it only shows what the inbox last held.`,
		Example: `  crumbs inbox forget /srv/old-inbox
  crumbs inbox forget /srv/old-inbox --yes`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				info, err := inboxes.Forget(command.Context(), db, args[0], resolved(args[0]), yes)
				if err != nil {
					return err
				}
				result := forgetResult{!yes, info}
				return show(a, result, result.write)
			})
		},
	}
	confirmFlags(command, &yes, "forget the inbox")
	return command
}

func (r inboxesResult) write(w io.Writer) {
	if len(r.Inboxes) == 0 {
		fmt.Fprintln(w, "The database has no inbox. `crumbs run --inbox DIR` makes one.")
	}
	for i := range r.Inboxes {
		if i > 0 {
			fmt.Fprintln(w)
		}
		writeInbox(w, &r.Inboxes[i])
		writeInboxFiles(w, r.Inboxes[i].Files)
	}
}

func writeInbox(w io.Writer, info *inboxes.Info) {
	fmt.Fprintf(w, "Inbox %s (id %s)\n", redact.Printable(info.Path), redact.Printable(info.ID))
	counts := fmt.Sprintf("%s: %s waiting, %s failed, %s kept by a hold, %s overdue",
		counted(info.Total, "file"), grouped(info.Waiting), grouped(info.Failed), grouped(info.Held), grouped(info.Overdue))
	switch {
	case info.Seen:
		fmt.Fprintf(w, "  It holds %s.\n", counts)
	case info.SweptAt.IsZero():
		fmt.Fprintln(w, "  It cannot be seen from here, and no sweep of it is on record. It counts as one unread file, which can become overdue.")
	default:
		fmt.Fprintf(w, "  It cannot be seen from here. Its last sweep, at %s, left %s by now.\n", moment(info.SweptAt), counts)
	}
	if info.ErasuresOpen > 0 {
		fmt.Fprintf(w, "  It keeps %s from being complete.\n", counted(info.ErasuresOpen, "erasure"))
	}
}

func writeInboxFiles(w io.Writer, files []inbox.FileInfo) {
	for _, file := range files[:min(len(files), inboxFilesShown)] {
		facts := []string{"arrived " + moment(file.Arrived), "expires " + moment(file.Expires)}
		for _, flag := range []struct {
			set  bool
			text string
		}{
			{file.Overdue, "overdue"}, {len(file.Holds) > 0, "under a hold"},
			{file.Erased, "holds erased days"}, {file.MayHoldAnyone, "may hold anyone's days"},
		} {
			if flag.set {
				facts = append(facts, flag.text)
			}
		}
		fmt.Fprintf(w, "\n%-7s  %s\n         %s\n", file.State, redact.Printable(file.Path), strings.Join(facts, "; "))
		for _, reason := range file.Reasons {
			fmt.Fprintf(w, "         Cause: %s.\n", redact.Printable(reason))
		}
	}
	if more := len(files) - inboxFilesShown; more > 0 {
		fmt.Fprintf(w, "\nand %s more, which --json lists\n", grouped(more))
	}
}

func (r discardResult) write(w io.Writer) {
	verb := "Destroyed"
	if r.DryRun {
		verb = "Discarding would destroy"
	}
	fmt.Fprintf(w, "%s %s.\n", verb, counted(int64(len(r.Files))-r.Left, "inbox file"))
	if r.Left > 0 {
		fmt.Fprintf(w, "Left on disk: %s.\n", counted(r.Left, "inbox file"))
	}
	writeInboxFiles(w, r.Files)
	if len(r.Holds) > 0 {
		writeHolds(w, "\nThese holds do not stop a discard:", r.Holds)
	}
	if r.DryRun {
		fmt.Fprintln(w, "\nNothing was changed. Add --yes to discard.")
	}
}

func (r forgetResult) write(w io.Writer) {
	if writeInbox(w, &r.Inbox); r.DryRun {
		fmt.Fprintln(w, "Nothing was changed. If the inbox and its files have been destroyed, add --yes to forget it.")
	} else {
		fmt.Fprintln(w, "Forgot it. Erasures and reports no longer wait for this inbox.")
	}
}
