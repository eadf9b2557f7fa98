package pipeline

import (
	"cmp"
	"context"
	"slices"

	"crumbs/model/ledger"
	"crumbs/model/phones"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backfill"
	"crumbs/pipeline/backup"
	"crumbs/pipeline/inboxes"
	"crumbs/pipeline/operatorlog"
	"crumbs/pipeline/table"
	"crumbs/pipeline/trim"
	"crumbs/pipeline/verify"
)

// copyPlace is a place that holds personal data. In a managed one crumbs keeps and
// destroys it. Of a watched one it can only say what it sees.
type copyPlace struct {
	place retention.Place
	// watch is set for a watched place, and none of the fields below. It leaves what is
	// known in the inventory. That decides neither a verdict nor an erasure's state.
	watch func(context.Context, *pg.DB, *Inventory) error

	// survey changes nothing. It may leave figures of its own in the inventory.
	survey func(context.Context, *pg.DB, *Inventory) (retention.Holdings, error)
	// destroy removes what has expired or was erased, and that no hold keeps.
	destroy func(context.Context, *pg.DB, *Purged) error
	// recordsLateness says that destroy puts on record what it finds overdue. For
	// any other place, a survey does so first.
	recordsLateness bool
	// These say what an erasure's Remains are in this place, and what removes them.
	held, left, unknown advice
}

type advice struct{ what, fix string }

const (
	afterRelease = "the first purge after the hold's release destroys them"
	runPurge     = "run `crumbs purge`"
	reachBackups = runPurge + " where each backup can be reached; `crumbs backup list` shows them, and `crumbs backup forget` drops one that is gone"
)

// copyPlaces is the one list that purge, erase, hold, policy, status and report
// go through. The table follows the inboxes, where its days tell whose a folder is.
// It follows the other tables because its purge ends by removing the write-ahead log.
// The roster follows the table, whose days keep the entries of leavers.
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
	destroy: func(ctx context.Context, db *pg.DB, _ *Purged) error {
		rules, err := db.Rules(ctx)
		if err == nil {
			_, err = backfill.Destroy(ctx, db, rules)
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
		"let them end, then " + runPurge + " on their host; if that host is gone, add --forget-temp-files",
	},
}, {
	// Last, since a backup follows the tables.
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

// Inventory is what every managed copy has, under one set of rules.
type Inventory struct {
	Rules  *retention.Rules
	Copies retention.Copies

	days    *table.Survey
	trims   trim.Survey
	files   inboxes.Files
	backups []backup.Info
	sources []retention.Source // only with watched
	phones  []phones.Check     // the live ones

	watched     bool // take in the watched places too
	otherIDs    bool // look in the roster for ids that an erasure did not know of
	skipLocked  bool // pass over what another session has locked, rather than wait
	readUploads bool // read the waiting files that an erasure may concern, as a sweep does
}

// take surveys every place. The rules need not be the stored ones.
func (inv *Inventory) take(ctx context.Context, db *pg.DB) (err error) {
	if inv.Rules == nil {
		if inv.Rules, err = db.Rules(ctx); err != nil {
			return err
		}
	}
	inv.Copies = retention.Copies{}
	for _, c := range copyPlaces {
		if c.watch == nil {
			inv.Copies[c.place], err = c.survey(ctx, db, inv)
		} else if inv.watched {
			err = c.watch(ctx, db, inv)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// recordOverdue comes before any change of the rules that could end a wait, such
// as a hold or a longer grace period.
func recordOverdue(ctx context.Context, db *pg.DB) error {
	var inv Inventory
	if err := inv.take(ctx, db); err != nil {
		return err
	}
	return inv.recordOverdue(ctx, db)
}

// recordOverdue puts on record what is overdue now, so that nothing done later can hide it.
func (inv *Inventory) recordOverdue(ctx context.Context, db *pg.DB) (err error) {
	for _, c := range managedCopies {
		err = cmp.Or(err, db.RecordOverdue(ctx, c.place, inv.Copies[c.place].Standing))
	}
	return err
}

func (c *copyPlace) recordOverdue(ctx context.Context, db *pg.DB) error {
	rules, err := db.Rules(ctx)
	if err != nil {
		return err
	}
	holdings, err := c.survey(ctx, db, &Inventory{Rules: rules})
	return cmp.Or(err, db.RecordOverdue(ctx, c.place, holdings.Standing))
}

// Remainder is something that keeps an erasure from being complete.
type Remainder struct {
	Place retention.Place `json:"place"`
	Count int64           `json:"count"`
	Held  bool            `json:"held"`
	What  string          `json:"what"`
	Fix   string          `json:"fix"`
}

// Progress says how far an erasure has come.
type Progress struct {
	State     retention.ErasureState `json:"state"`
	Remaining []Remainder            `json:"remaining"`
}

func (inv *Inventory) progressOf(people ...retention.Person) Progress {
	progress := Progress{State: inv.Copies.ErasureState(people...), Remaining: []Remainder{}}
	for _, c := range managedCopies {
		add := func(count int64, held bool, a advice) {
			if count > 0 {
				progress.Remaining = append(progress.Remaining, Remainder{c.place, count, held, a.what, a.fix})
			}
		}
		remains := inv.Copies[c.place].RemainsOf(people)
		add(remains.Left, false, c.left)
		add(remains.Unknown, false, c.unknown)
		add(remains.Held, true, c.held)
	}
	return progress
}

// destroyCopies does what it can in every place, and gives the first error.
func destroyCopies(ctx context.Context, db *pg.DB) (purged Purged, err error) {
	if err := verify.RequireHolds(ctx, db); err != nil {
		return purged, db.ExplainBusy(ctx, err)
	}
	if open, err := db.OpenIncident(ctx); err != nil {
		return purged, db.ExplainBusy(ctx, err)
	} else if open.Has(ledger.RolledBack) {
		// Holds may have been lost, so nothing goes but the days that were erased by name.
		purged.Purged, err = table.PurgeErased(ctx, db, recordEdits(ctx, db))
		return purged, db.ExplainBusy(ctx, err)
	}
	for _, c := range managedCopies {
		if !c.recordsLateness {
			err = cmp.Or(err, c.recordOverdue(ctx, db))
		}
		err = cmp.Or(err, c.destroy(ctx, db, &purged))
	}
	return purged, db.ExplainBusy(ctx, err)
}

// recordEdits is for a purge to call before it destroys the traces of a change made by hand.
func recordEdits(ctx context.Context, db *pg.DB) func() error {
	return func() error {
		_, err := verify.Check(ctx, db, verify.ChangedRows)
		return err
	}
}
