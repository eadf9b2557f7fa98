package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"crumbs/pipeline/inputs"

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
	FilesDestroyed int64 `json:"filesDestroyed"`
}

type forgottenInbox struct {
	DryRun bool `json:"dryRun"`
	inboxes.Info
}

func (a *app) inboxCommand() *cobra.Command {
	return parentCommand("inbox", "List or discard the files that wait or have failed in an inbox",
		a.inboxListCommand(), a.inboxDiscardCommand(), a.inboxForgetCommand())
}

func (a *app) inboxListCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "list",
		Short: "List the inboxes, and the files that wait or have failed",
		Long: `List shows each inbox of the database, and why its files wait or have failed. An
inbox that this host cannot see is shown as it was last seen.`,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				all, err := inboxes.List(command.Context(), db)
				if err != nil && len(all) == 0 {
					return err
				}
				return cmp.Or(err, a.show(inboxesResult{all}))
			})
		},
	}
}

func (a *app) inboxDiscardCommand() *cobra.Command {
	var request inboxes.DiscardRequest
	command := &cobra.Command{
		Use:   "discard PATH",
		Short: "Destroy a file in an inbox before its time",
		Long: `Discard destroys one file that waits or has failed, or all files in a folder of
failed/. This cannot be undone. Use it for a file that cannot be read, and so
keeps an erasure unfinished. If a hold keeps any of the files, it destroys none
unless you add --include-held.`,
		Example: `  crumbs inbox discard inbox/failed/20270104T023000Z-K7QX2M/phone.cblite2
  crumbs inbox discard inbox/failed --yes`,
		Args: arguments("a path", 1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			// The upload itself may be a link, which must not be followed.
			path, err := filepath.Abs(args[0])
			if err != nil {
				return err
			}
			request.Path, request.DryRun = filepath.Join(inputs.Resolve(filepath.Dir(path)), filepath.Base(path)), a.isPreview()
			return a.withDB(command.Context(), pg.Open, func(db *pg.DB) error {
				discarded, err := inboxes.Discard(command.Context(), db, request)
				if err != nil && discarded.Left == 0 {
					return err
				}
				return cmp.Or(err, a.show(discardResult{request.DryRun, discarded, int64(len(discarded.Files)) - discarded.Left}))
			})
		},
	}
	command.Flags().BoolVar(&request.IncludeHeld, "include-held", false, "also destroy files that a hold keeps")
	return command
}

func (a *app) inboxForgetCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "forget PATH|ID",
		Short: "Stop waiting for an inbox that no longer exists",
		Long: `Forget records that an inbox and its files have been destroyed, so that erasures
and reports no longer wait for it. Files that were overdue stay on record. An
inbox that this host can still see is refused.`,
		Example: `  crumbs inbox forget /srv/old-inbox
  crumbs inbox forget /srv/old-inbox --yes`,
		Args: arguments("the path or id of an inbox", 1, 1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
				info, err := inboxes.Forget(ctx, db, args[0], inputs.Resolve(args[0]), !a.isPreview())
				return forgottenInbox{a.isPreview(), info}, err
			})
		},
	}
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
		fmt.Fprintln(w, "  It cannot be seen from here, and nothing is on record of its files. It counts as one unread file, which can become overdue.")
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
	fmt.Fprintf(w, "%s %s.\n", tense(r.DryRun, "Discarding would destroy", "Destroyed"), counted(r.FilesDestroyed, "inbox file"))
	if r.Left > 0 {
		fmt.Fprintf(w, "Left on disk: %s.\n", counted(r.Left, "inbox file"))
	}
	writeInboxFiles(w, r.Files)
	fmt.Fprintln(w)
	if len(r.Holds) > 0 {
		writeHolds(w, tense(r.DryRun, "These holds keep some of them, so a discard needs --include-held:", "These holds covered some of them:"), r.Holds)
	}
}

func (r forgottenInbox) write(w io.Writer) {
	writeInbox(w, &r.Info)
	fmt.Fprintln(w, tense(r.DryRun, "Forget it only if the inbox and its files have been destroyed.", "Forgot it. Erasures and reports no longer wait for this inbox."))
}
