// Package inboxes does the jobs that span all of a database's inboxes, and records them in
// the ledger. Package inbox handles the files of one.
package inboxes

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/inbox"
)

// Info describes an inbox as it is or, if this host cannot see it, as its last sweep left it.
type Info struct {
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

func newInfo(rules *retention.Rules, place *pg.Inbox, survey *inbox.Survey) Info {
	var holdings retention.Holdings
	summary := lastKnownFiles(rules, place)
	if survey == nil {
		holdings.CountUnseenInbox(rules, summary)
	} else {
		summary = &survey.FileSummary
		holdings.CountFiles(rules, summary)
	}
	return Info{
		ID: place.ID, Path: place.Path, Seen: survey != nil, SweptAt: place.LastSweep.At.Truncate(time.Second),
		Total: holdings.Total(), Waiting: summary.Waiting, Failed: summary.Failed, Held: holdings.Held, Overdue: holdings.Overdue,
		ErasuresOpen: len(holdings.Erased), Files: []inbox.FileInfo{}, standing: holdings.Standing,
	}
}

// List describes all of a database's inboxes. It changes nothing.
func List(ctx context.Context, db *pg.DB) ([]Info, error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return nil, err
	}
	all := []Info{}
	unseen, err := Each(ctx, db, func(box *inbox.Inbox, place *pg.Inbox) error {
		survey, surveyErr := box.Survey(rules)
		files, err := box.List(rules)
		info := newInfo(rules, place, &survey)
		info.Path, info.Files = box.Path, append(info.Files, files...)
		all = append(all, info)
		return cmp.Or(surveyErr, err)
	})
	for _, place := range unseen {
		all = append(all, newInfo(rules, &place, nil))
	}
	return all, err
}

// Forget drops an inbox that is gone, or previews that. The inbox is named by its id or its
// absolute path, and this host must not be able to see it.
func Forget(ctx context.Context, db *pg.DB, id, path string, apply bool) (info Info, err error) {
	err = db.WithInboxLock(ctx, func(rules *retention.Rules) error {
		place, err := findUnseenInbox(ctx, db, id, path)
		if err != nil {
			return err
		}
		if info = newInfo(rules, &place, nil); !apply {
			return nil
		}
		return db.ForgetInbox(ctx, place.ID, ledger.Event{
			Kind: ledger.InboxForgotten, Place: retention.Inboxes, Inbox: inboxTag(place.ID),
			Totals: &ledger.Totals{Held: info.Held, Left: info.Total}, Overdue: ledger.OverdueOf(info.standing),
			MaybeOverdueSince: info.standing.MaybeOverdueSince.UTC(),
		})
	})
	return info, err
}

func findUnseenInbox(ctx context.Context, db *pg.DB, id, path string) (pg.Inbox, error) {
	known, err := db.Inboxes(ctx)
	unseen, unlisted := Each(ctx, db, func(*inbox.Inbox, *pg.Inbox) error { return nil })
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

// LastRun gives the end of an inbox's last run without failures. If the inbox cannot be opened
// it gives the epoch, so that a run is due, which makes the inbox or says what is wrong.
func LastRun(ctx context.Context, db *pg.DB, dir string) (time.Time, error) {
	marker, _ := inbox.Inspect(dir)
	known, err := db.Inboxes(ctx)
	for _, place := range known {
		if marker != nil && place.ID == marker.ID {
			return place.RanAt, nil
		}
	}
	return time.Unix(0, 0), err
}

// Each visits the database's inboxes that this host can see, and goes on after an error in
// one. It gives those that it cannot see.
func Each(ctx context.Context, db *pg.DB, visit func(*inbox.Inbox, *pg.Inbox) error) (unseen []pg.Inbox, err error) {
	known, err := db.Inboxes(ctx)
	seen, visited := map[string]bool{}, map[string]bool{}
	for _, place := range known {
		box, unopened := inbox.Open(place.Path, db.ID)
		if unopened != nil {
			continue
		}
		// Hosts may each have an inbox of their own at one path.
		own := pg.Inbox{ID: box.ID, Path: box.Path}
		if i := slices.IndexFunc(known, func(k pg.Inbox) bool { return k.ID == box.ID }); i >= 0 {
			own = known[i]
		}
		if seen[box.ID] = true; !visited[box.Path] {
			visited[box.Path] = true
			err = cmp.Or(err, visit(box, &own))
		}
		box.Close()
	}
	unseen = slices.DeleteFunc(known, func(place pg.Inbox) bool { return seen[place.ID] })
	return slices.CompactFunc(unseen, func(a, b pg.Inbox) bool { return a.ID == b.ID }), err
}
