package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backup"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/inboxes"
	"crumbs/pipeline/ingest"
	"crumbs/pipeline/verify"
)

// RestoreRequest says how to load a backup.
type RestoreRequest struct {
	// TakeOver gives the new database the inboxes and backups of the one that was backed up.
	TakeOver   bool
	TrustClock bool
	// Options are for the files that are imported again.
	Options ingest.Options
}

// Restored is what a restore did.
type Restored struct {
	backup.Restored
	TakeOver bool `json:"takeOver"`
	// LostHolds were placed while the backup was out of reach. A hold on everyone stands in for each.
	LostHolds int `json:"lostHolds,omitempty"`
	// Faults are what a check of the new database found.
	Faults []string `json:"faults"`
	// Reimported counts the inboxes' files that were imported again. InboxesLeft
	// are the inboxes that leave this to their next run.
	Reimported  inbox.Filed   `json:"reimported"`
	InboxesLeft []string      `json:"inboxesLeft"`
	BackupsLeft []backup.Info `json:"backupsLeft,omitempty"`
}

// Restore loads a backup into an empty database that was opened with pg.Location.AsFound,
// and checks it. It gives no result unless the database can be used.
func Restore(ctx context.Context, db *pg.DB, source *backup.Source, request *RestoreRequest) (*Restored, error) {
	result := &Restored{TakeOver: request.TakeOver, Faults: []string{}, InboxesLeft: []string{}}
	var err error
	result.Restored, err = source.Restore(ctx, db, request.TakeOver, func() error {
		if err := CheckClock(ctx, db, request.TrustClock, func(error) {}); err != nil || !request.TakeOver {
			return err
		}
		return result.standInForLostHolds(ctx, db)
	})
	if err != nil {
		return nil, err
	}
	if request.TakeOver {
		err = result.takeOver(ctx, db, &request.Options)
	}
	check, unchecked := verify.Check(ctx, db, verify.ChangedRows)
	if unchecked == nil {
		result.Faults = check.Faults
	}
	return result, cmp.Or(err, unchecked)
}

// standInForLostHolds comes before any day is judged, since a lost hold may keep days that have expired since.
func (r *Restored) standInForLostHolds(ctx context.Context, db *pg.DB) error {
	sightings, err := lackedSightings(ctx, db, Folders{})
	if err != nil {
		return err
	}
	return db.Exclusively(ctx, func(tx *pg.Tx) (err error) {
		r.LostHolds, err = placeStandIns(ctx, tx, sightings)
		return err
	})
}

// takeOver purges first, so that no file is imported again which should have gone meanwhile.
func (r *Restored) takeOver(ctx context.Context, db *pg.DB, options *ingest.Options) error {
	// An inbox may have seen a hold or an erasure that the backup lacks. The check then names that fault.
	if err := CheckRollback(ctx, db, Folders{}); errors.Is(err, ErrRolledBack) {
		return backup.SaveLedger(ctx, db)
	} else if err != nil {
		return err
	}
	defer LeaveSightings(ctx, db)
	_, failure := Purge(ctx, db)
	unseen, err := inboxes.Each(ctx, db, func(box *inbox.Inbox, _ *pg.Inbox) error {
		due, err := db.Reimport(ctx, box.ID)
		if err != nil || due == nil {
			return err
		}
		// With other settings than its runs have, points could land on other dates.
		if due.Settings == nil || *due.Settings != settingsHash(options) {
			r.InboxesLeft = append(r.InboxesLeft, box.Path)
			return nil
		}
		var night Night
		err = night.reimport(ctx, db, box, options)
		r.Reimported.Done, r.Reimported.Failed = r.Reimported.Done+night.Filed.Done, r.Reimported.Failed+night.Filed.Failed
		return err
	})
	for _, place := range unseen {
		r.InboxesLeft = append(r.InboxesLeft, place.Path)
	}
	unsaved := backup.RefreshAll(ctx, db)
	all, unlisted := ListBackups(ctx, db)
	r.BackupsLeft = notInOrder(all)
	return cmp.Or(failure, err, unsaved, unlisted)
}

// settingsHash stands for the settings that decide a file's owner and dates.
func settingsHash(options *ingest.Options) int64 {
	settings := fmt.Sprint(options.Roster != nil)
	if options.Zone != nil {
		settings += " zone " + options.Zone.String()
	}
	if options.EmployeePattern != nil {
		settings += " pattern " + options.EmployeePattern.String()
	}
	return int64(xxh3.HashString(settings))
}

// reimport reads again the files whose days a restore has lost, if there are any.
func (night *Night) reimport(ctx context.Context, db *pg.DB, box *inbox.Inbox, options *ingest.Options) error {
	due, err := db.Reimport(ctx, box.ID)
	if err == nil && due != nil {
		err = night.take(ctx, db, options, func(rules *retention.Rules) (*inbox.Intake, error) { return box.TakeAgain(rules, due.Since) })
	}
	if err != nil {
		return err
	}
	return db.NoteInboxSettings(ctx, box.ID, settingsHash(options))
}

// surveyOriginal keeps an erasure that was made in a drill from counting as complete. The
// database that the drill was restored from is still in use, and never hears of it.
func surveyOriginal(ctx context.Context, db *pg.DB, inv *Inventory) (holdings retention.Holdings, err error) {
	restoredAt, tookOver, err := db.LastRestore(ctx)
	if !restoredAt.IsZero() && !tookOver {
		for _, person := range inv.Rules.ErasedAfter(restoredAt) {
			holdings.Note(person, retention.Remains{Unknown: 1})
		}
	}
	return holdings, err
}
