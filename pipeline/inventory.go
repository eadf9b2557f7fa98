package pipeline

import (
	"cmp"
	"context"

	"crumbs/model/phones"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backup"
	"crumbs/pipeline/inboxes"
	"crumbs/pipeline/table"
	"crumbs/pipeline/trim"
)

// Inventory is what every managed copy has, under one set of rules.
type Inventory struct {
	Rules  *retention.Rules
	Copies retention.Copies

	// Some surveys leave further figures here.
	days    *table.Survey
	trims   trim.Survey
	files   inboxes.Files
	backups []backup.Info
	sources []retention.Source // only with watched
	phones  []phones.Check     // the live ones

	// These are options for take.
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

// Leftover is something that keeps an erasure from being complete.
type Leftover struct {
	Place retention.Place `json:"place"`
	Count int64           `json:"count"`
	Held  bool            `json:"held"`
	What  string          `json:"what"`
	Fix   string          `json:"fix"`
}

// Progress says how far an erasure has come.
type Progress struct {
	State     retention.ErasureState `json:"state"`
	Remaining []Leftover             `json:"remaining"`
}

func (inv *Inventory) progressOf(people ...retention.Person) Progress {
	progress := Progress{State: inv.Copies.ErasureState(people...), Remaining: []Leftover{}}
	for _, c := range managedCopies {
		add := func(count int64, held bool, a advice) {
			if count > 0 {
				progress.Remaining = append(progress.Remaining, Leftover{c.place, count, held, a.what, a.fix})
			}
		}
		remains := inv.Copies[c.place].RemainsOf(people)
		add(remains.Left, false, c.left)
		add(remains.Unknown, false, c.unknown)
		add(remains.Held, true, c.held)
	}
	return progress
}
