package inboxes

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/inbox"
)

// Discarded is what a discard destroyed or, in a preview, would destroy.
type Discarded struct {
	Files []inbox.FileInfo `json:"files"`
	// Holds are those in force that cover any of the files.
	Holds []retention.NamedHold `json:"holds"`
	Left  int64                 `json:"filesLeft"` // could not be removed
}

// DiscardRequest names an upload, or a folder of failed ones.
type DiscardRequest struct {
	Path        string // absolute, with no link among its folders
	IncludeHeld bool
	DryRun      bool
}

// errHeld keeps a routine clearing of failed/ from destroying evidence.
var errHeld = errors.New("nothing was discarded, as a hold keeps some of the files; leave out --yes to see which, or add --include-held")

// Discard destroys uploads before their time.
func Discard(ctx context.Context, db *pg.DB, request DiscardRequest) (result Discarded, err error) {
	_, err = Each(ctx, db, func(box *inbox.Inbox, _ *pg.Inbox) error {
		name, inside := strings.CutPrefix(request.Path, box.Path+string(filepath.Separator))
		if !inside {
			return nil
		}
		return db.WithInboxLock(ctx, func(rules *retention.Rules) error {
			selection, err := box.Select(rules, name)
			if err != nil || len(selection.Files) == 0 {
				return err
			}
			holds, err := db.Holds(ctx)
			result.Files, result.Holds = selection.Files, holdsCovering(holds, selection.Files)
			if err != nil || request.DryRun {
				return err
			} else if !request.IncludeHeld && slices.ContainsFunc(selection.Files, func(file inbox.FileInfo) bool { return len(file.Holds) > 0 }) {
				return errHeld
			}
			result.Left, err = discard(ctx, db, rules, box, selection)
			return err
		})
	})
	if err == nil && len(result.Files) == 0 {
		err = errors.New("that is not an upload, or a folder of failed ones, in an inbox of this database; `crumbs inbox list` gives their paths")
	}
	return result, err
}

func holdsCovering(holds []retention.NamedHold, files []inbox.FileInfo) []retention.NamedHold {
	return slices.DeleteFunc(append([]retention.NamedHold{}, holds...), func(hold retention.NamedHold) bool {
		return !slices.ContainsFunc(files, func(file inbox.FileInfo) bool { return slices.Contains(file.Holds, hold.Number) })
	})
}

// discard writes its entry first, so that no held file goes without one.
func discard(ctx context.Context, db *pg.DB, rules *retention.Rules, box *inbox.Inbox, selection *inbox.Selection) (left int64, err error) {
	totals := ledger.Totals{Destroyed: int64(len(selection.Files))}
	for _, file := range selection.Files {
		if len(file.Holds) > 0 {
			totals.Held++
		}
	}
	event := ledger.Event{
		Kind: ledger.InboxDiscard, About: selection.About(), Place: retention.Inboxes, Inbox: inboxTag(box.ID),
		Totals: &totals, Overdue: ledger.OverdueOf(selection.Standing),
	}
	if _, err := db.Record(ctx, event); err != nil {
		return totals.Destroyed, err
	}
	if left, err = selection.Destroy(); err != nil {
		event.Totals, event.Overdue, event.Failed = &ledger.Totals{Left: left}, nil, true
		_, unrecorded := db.Record(context.WithoutCancel(ctx), event)
		return left, cmp.Or(err, unrecorded)
	}
	survey, err := box.Survey(rules)
	if err != nil {
		return 0, err
	}
	return 0, db.SaveInboxSummary(ctx, box.ID, &survey.FileSummary)
}
