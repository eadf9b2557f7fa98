package pipeline

import (
	"cmp"
	"context"
	"hash/crc32"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/inbox"
)

// SweptFiles is what became of the files in inboxes or, in a preview, would.
type SweptFiles struct {
	Destroyed int64 `json:"destroyed"`
	Held      int64 `json:"keptByHold"`
	Left      int64 `json:"left"` // could not be removed
	// InboxesUnseen are the database's inboxes that this host cannot see.
	InboxesUnseen int `json:"inboxesUnseen"`
}

// eachInbox visits the database's inboxes that this host can see, whatever goes
// wrong with one of them, and counts the others.
func eachInbox(ctx context.Context, db *pg.DB, visit func(*inbox.Inbox) error) (unseen int, err error) {
	known, err := db.Inboxes(ctx)
	missing, visited := map[string]bool{}, map[string]bool{}
	for _, place := range known {
		missing[place.ID] = true
	}
	for _, place := range known {
		box, unopened := inbox.Open(place.Path, db.ID)
		if unopened != nil {
			continue
		}
		if delete(missing, box.ID); !visited[box.Path] {
			visited[box.Path] = true
			err = cmp.Or(err, visit(box))
		}
		box.Close()
	}
	return len(missing), err
}

// countFiles takes an inbox that it cannot read to the end as unseen, so that a
// broken one holds up neither an erasure nor a report.
func countFiles(ctx context.Context, db *pg.DB, rules *retention.Rules) (counts inbox.Counts, unseen int, err error) {
	var broken int
	unseen, err = eachInbox(ctx, db, func(box *inbox.Inbox) error {
		if box.Count(rules, &counts) != nil {
			broken++
		}
		return nil
	})
	return counts, unseen + broken, err
}

func previewSweep(ctx context.Context, db *pg.DB, rules *retention.Rules) (SweptFiles, error) {
	counts, unseen, err := countFiles(ctx, db, rules)
	return SweptFiles{Destroyed: counts.ToDestroy, Held: counts.Held, InboxesUnseen: unseen}, err
}

func sweepInboxes(ctx context.Context, db *pg.DB) (files SweptFiles, err error) {
	unseen, err := eachInbox(ctx, db, func(box *inbox.Inbox) error { return files.sweep(ctx, db, box) })
	files.InboxesUnseen = unseen
	return files, err
}

func (f *SweptFiles) sweep(ctx context.Context, db *pg.DB, box *inbox.Inbox) error {
	return db.WithInboxLock(ctx, func(rules *retention.Rules) error {
		tag := crc32.ChecksumIEEE([]byte(box.ID))
		last, err := db.LastSweep(ctx, tag)
		if err != nil {
			return err
		}
		return box.Sweep(ctx, rules, last+1, func(swept inbox.Swept, sweepErr error) error {
			totals := ledger.Totals{Destroyed: int64(len(swept.Destroyed)), Held: swept.Held, Left: swept.Left}
			f.Destroyed, f.Held, f.Left = f.Destroyed+totals.Destroyed, f.Held+totals.Held, f.Left+totals.Left
			if totals.Destroyed == 0 && sweepErr == nil {
				return nil
			}
			// The sweep needs to know whether the entry was made, not its own error again.
			_, err := db.Record(context.WithoutCancel(ctx), ledger.Event{
				Kind: ledger.InboxSweep, Inbox: tag, Totals: &totals, Delay: ledger.DelayOf(rules, swept.Destroyed), Failed: sweepErr != nil,
			})
			return err
		})
	})
}
