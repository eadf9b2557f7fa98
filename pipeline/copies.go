package pipeline

import (
	"context"
	"slices"

	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backfill"
	"crumbs/pipeline/inboxes"
	"crumbs/pipeline/operatorlog"
	"crumbs/pipeline/table"
	"crumbs/pipeline/trim"
)

// copyPlace is a place that holds personal data. crumbs destroys the data in a managed place.
// Of a watched one, it only reports what it sees.
type copyPlace struct {
	place retention.Place
	// A watched place has watch, and none of the other fields. It notes what it sees in the
	// inventory, which affects neither a verdict nor an erasure's state.
	watch func(context.Context, *pg.DB, *Inventory) error

	// survey changes nothing. It may leave figures of its own in the inventory.
	survey func(context.Context, *pg.DB, *Inventory) (retention.Holdings, error)
	// destroy removes what has expired or was erased, and that no hold keeps.
	destroy func(context.Context, *pg.DB, *Purged) error
	// recordsLateness says that destroy itself records what was overdue. Otherwise a purge surveys
	// the place first and records that.
	recordsLateness bool
	// These say what an erasure's Remains are in this place, and what removes them.
	held, left, unknown advice
}

// advice tells an operator what is left of an erasure, and what to do about it.
type advice struct{ what, fix string }

const (
	afterRelease = "the first purge after the hold's release destroys them"
	runPurge     = "run `crumbs purge`"
	reachBackups = runPurge + " where each backup can be reached; `crumbs backup list` shows them, and `crumbs backup forget` drops one that is gone"
)

// copyPlaces is the one list that purge, erase, hold, policy, status and report go
// through. Its order matters:
//
//   - Inboxes come before the table, whose days show which folder names are employee ids.
//   - The table comes after the small tables, since its purge ends by removing the write-ahead log.
//   - The roster comes after the table, since a leaver's entry stays until their last day goes.
//   - Backups and subscribers come last, since they copy the others.
var copyPlaces = []copyPlace{{
	place:           retention.Inboxes,
	recordsLateness: true,
	survey: func(ctx context.Context, db *pg.DB, inv *Inventory) (_ retention.Holdings, err error) {
		inv.files, err = inboxes.Survey(ctx, db, inv.Rules, inv.readUploads)
		return inv.files.Holdings, err
	},
	destroy: func(ctx context.Context, db *pg.DB, purged *Purged) (err error) {
		purged.Files, err = inboxes.Sweep(ctx, db)
		return err
	},
	held: advice{"inbox files that a hold keeps, on this employee or on another in the same file", afterRelease},
	left: advice{"inbox files", "run `crumbs run` for their inbox, which first imports what others have in them"},
	unknown: advice{
		"inbox files that could not be read or attributed, or inboxes that this host cannot see",
		"`crumbs inbox list` shows them; retry or discard such files, and " + runPurge + " where each inbox can be seen",
	},
}, {
	place:           retention.Queue,
	recordsLateness: true,
	survey: func(ctx context.Context, db *pg.DB, inv *Inventory) (retention.Holdings, error) {
		return backfill.Survey(ctx, db, inv.Rules)
	},
	destroy: func(ctx context.Context, db *pg.DB, purged *Purged) error {
		rules, err := db.Rules(ctx)
		if err == nil {
			purged.Backfills, err = backfill.Destroy(ctx, db, rules)
		}
		return err
	},
	left:    advice{"backfills that name the employee", "stop them or let them end, then " + runPurge},
	unknown: advice{"backfills that may name the employee", "stop them or let them end, then " + runPurge},
}, {
	// The log has nothing to erase, as it knows people only by a keyed hash.
	place: retention.Log,
	survey: func(ctx context.Context, db *pg.DB, inv *Inventory) (retention.Holdings, error) {
		standing, _, err := operatorlog.Expired(ctx, db, inv.Rules)
		return retention.Holdings{Standing: standing}, err
	},
	destroy: func(ctx context.Context, db *pg.DB, purged *Purged) (err error) {
		purged.LogEntries, err = operatorlog.Purge(ctx, db)
		return err
	},
}, {
	place:           retention.Phones,
	recordsLateness: true,
	survey:          surveyPhones,
	destroy:         purgePhones,
	left:            advice{"checks of the employee's phones", runPurge},
}, {
	place: retention.ForbiddenPoints,
	survey: func(ctx context.Context, db *pg.DB, inv *Inventory) (_ retention.Holdings, err error) {
		inv.trims, err = trim.TakeSurvey(ctx, db, inv.Rules)
		return inv.trims.Holdings, err
	},
	destroy: func(ctx context.Context, db *pg.DB, purged *Purged) (err error) {
		purged.TrimmedDays, err = trim.Purge(ctx, db)
		return err
	},
}, {
	place:           retention.Table,
	recordsLateness: true,
	survey: func(ctx context.Context, db *pg.DB, inv *Inventory) (_ retention.Holdings, err error) {
		inv.days, err = table.TakeSurvey(ctx, db, inv.Rules, inv.skipLocked)
		return inv.days.Holdings, err
	},
	destroy: func(ctx context.Context, db *pg.DB, purged *Purged) (err error) {
		purged.Purged, err = table.Purge(ctx, db, recordEdits(ctx, db))
		return err
	},
	held:    advice{"stored days that a hold keeps", afterRelease},
	left:    advice{"stored days, which are hidden from readers", runPurge},
	unknown: advice{"tables whose files are yet to be rewritten", runPurge},
}, {
	place:   retention.Roster,
	survey:  surveyRoster,
	destroy: destroyLeavers,
	held:    advice{"roster entries that a hold keeps", afterRelease},
	left:    advice{"roster entries", runPurge},
	unknown: advice{"stored days under an id that the roster gave the employee after the erasure", "erase the employee again"},
}, {
	place:   retention.TempFiles,
	survey:  surveyTempFiles,
	destroy: destroyTempFiles,
	unknown: advice{
		"temporary folders of imports that are running or were killed",
		"let them end, then " + runPurge + " on their host; if that host or the folder around them is gone, add --forget-temp-files",
	},
}, {
	place:   retention.Backups,
	survey:  surveyBackups,
	destroy: purgeBackups,
	held:    advice{"days in backups that a hold keeps", afterRelease},
	left:    advice{"days in backups", reachBackups},
	unknown: advice{"backups that have not been rewritten since", reachBackups},
}, {
	place:   retention.Subscribers,
	survey:  surveySubscribers,
	destroy: awaitSubscribers,
	left: advice{
		"logical replication slots that have not passed the erasure",
		"get their subscribers running; if one is gone for good, destroy its copy and have its slot dropped",
	},
	unknown: advice{"publications that may not pass the erasure on", "see `crumbs incident list`"},
}, {
	place:   retention.Original,
	survey:  surveyOriginal,
	destroy: func(context.Context, *pg.DB, *Purged) error { return nil },
	unknown: advice{"the database that this drill was restored from", "erase the employee there, and destroy this copy"},
}, {
	place: retention.Sources,
	watch: func(ctx context.Context, db *pg.DB, inv *Inventory) (err error) {
		inv.sources, err = db.Sources(ctx)
		return err
	},
}}

var managedCopies = slices.DeleteFunc(slices.Clone(copyPlaces), func(c copyPlace) bool { return c.watch != nil })
