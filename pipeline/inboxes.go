package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/inbox"
)

// InboxInfo describes an inbox as it is or, if this host cannot see it, as its last sweep left it.
type InboxInfo struct {
	ID      string    `json:"id"`
	Path    string    `json:"path"`
	Seen    bool      `json:"seen"`
	SweptAt time.Time `json:"sweptAt,omitzero"` // zero if no sweep is on record
	Total   int64     `json:"filesInAll"`
	Waiting int64     `json:"filesWaiting"`
	Failed  int64     `json:"filesFailed"`
	Held    int64     `json:"filesHeld"`
	Overdue int64     `json:"filesOverdue"`
	// ErasuresOpen counts the erased people of whom it holds something, or may.
	ErasuresOpen int `json:"erasuresOpen"`
	// Files are those that wait or have failed. There are none unless it is Seen.
	Files []inbox.FileInfo `json:"files"`

	standing retention.Standing
}

func newInboxInfo(rules *retention.Rules, place *pg.Inbox, survey *inbox.Survey) InboxInfo {
	var holdings retention.Holdings
	summary := lastKnownFiles(rules, place)
	if survey == nil {
		holdings.CountUnseenInbox(rules, summary)
	} else {
		summary = &survey.FileSummary
		holdings.CountFiles(rules, summary)
	}
	return InboxInfo{
		ID: place.ID, Path: place.Path, Seen: survey != nil, SweptAt: place.LastSweep.At.Truncate(time.Second),
		Total: holdings.Total(), Waiting: summary.Waiting, Failed: summary.Failed, Held: holdings.Held, Overdue: holdings.Overdue,
		ErasuresOpen: len(holdings.Erased), Files: []inbox.FileInfo{}, standing: holdings.Standing,
	}
}

// ListInboxes describes all of a database's inboxes. It changes nothing.
func ListInboxes(ctx context.Context, db *pg.DB) ([]InboxInfo, error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return nil, err
	}
	all := []InboxInfo{}
	unseen, err := eachInbox(ctx, db, func(box *inbox.Inbox, place *pg.Inbox) error {
		survey, surveyErr := box.Survey(rules)
		files, err := box.List(rules)
		info := newInboxInfo(rules, place, &survey)
		info.Path, info.Files = box.Path, append(info.Files, files...)
		all = append(all, info)
		return cmp.Or(surveyErr, err)
	})
	for _, place := range unseen {
		all = append(all, newInboxInfo(rules, &place, nil))
	}
	return all, err
}

// Discarded is what a discard destroyed or, in a preview, would destroy.
type Discarded struct {
	Files []inbox.FileInfo `json:"files"`
	// Holds are those in force that cover any of the files.
	Holds []retention.NamedHold `json:"holds"`
	Left  int64                 `json:"left"` // could not be removed
}

// Discard destroys the upload at path, even under a hold, or previews that. The
// path is absolute, and its folders hold no link.
func Discard(ctx context.Context, db *pg.DB, path string, apply bool) (result Discarded, err error) {
	_, err = eachInbox(ctx, db, func(box *inbox.Inbox, _ *pg.Inbox) error {
		name, inside := strings.CutPrefix(path, box.Path+string(filepath.Separator))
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
			if err == nil && apply {
				result.Left, err = discard(ctx, db, rules, box, selection)
			}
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
		err = recordEnd(ctx, db, ledger.Event{Kind: ledger.InboxDiscard, About: event.About, Place: retention.Inboxes, Inbox: event.Inbox, Totals: &ledger.Totals{Left: left}}, err)
		return left, err
	}
	survey, err := box.Survey(rules)
	if err != nil {
		return 0, err
	}
	return 0, db.SaveInboxSummary(ctx, box.ID, &survey.FileSummary)
}

// ForgetInbox drops an inbox that is gone, or previews that. It is named by its
// id, or by its absolute path if that fits only one that this host cannot see.
func ForgetInbox(ctx context.Context, db *pg.DB, id, path string, apply bool) (info InboxInfo, err error) {
	err = db.WithInboxLock(ctx, func(rules *retention.Rules) error {
		place, err := findUnseenInbox(ctx, db, id, path)
		if err != nil {
			return err
		}
		if info = newInboxInfo(rules, &place, nil); !apply {
			return nil
		}
		return db.ForgetInbox(ctx, place.ID, ledger.Event{
			Kind: ledger.InboxForgotten, Place: retention.Inboxes, Inbox: inboxTag(place.ID),
			Totals: &ledger.Totals{Held: info.Held, Left: info.Total}, Overdue: ledger.OverdueOf(info.standing),
		})
	})
	return info, err
}

func findUnseenInbox(ctx context.Context, db *pg.DB, id, path string) (pg.Inbox, error) {
	known, err := db.Inboxes(ctx)
	unseen, unlisted := eachInbox(ctx, db, func(*inbox.Inbox, *pg.Inbox) error { return nil })
	if err = cmp.Or(err, unlisted); err != nil {
		return pg.Inbox{}, err
	}
	named := slices.DeleteFunc(known, func(place pg.Inbox) bool { return place.ID != id && place.Path != path })
	unseen = slices.DeleteFunc(unseen, func(place pg.Inbox) bool {
		return !slices.ContainsFunc(named, func(other pg.Inbox) bool { return other.ID == place.ID })
	})
	switch {
	case len(named) == 0:
		return pg.Inbox{}, errors.New("the database has no inbox with that path or id; `crumbs inbox list` gives them")
	case len(unseen) == 0:
		return pg.Inbox{}, errors.New("that inbox is still there, and once forgotten nothing would destroy its files; remove its folder first")
	case len(unseen) > 1:
		return pg.Inbox{}, fmt.Errorf("%d inboxes that cannot be seen have that path; give the id from `crumbs inbox list`", len(unseen))
	}
	return unseen[0], nil
}
