package backfill

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"sync"
	"time"

	"crumbs/pg"
)

// unseenPause is how long a worker leaves alone a backfill whose files it cannot see.
const unseenPause = 5 * time.Second

// Work takes batches of every backfill until the context ends or the database is lost.
func Work(ctx context.Context, db *pg.DB, log *slog.Logger) error {
	p, err := join(ctx, db, log)
	if err != nil {
		return err
	}
	defer p.queue.Leave()
	log.Info("waiting for work")
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	helping := map[pg.BackfillID]context.CancelFunc{}
	for sleep(ctx, pg.QueuePoll) == nil {
		active, err := p.queue.ActiveBackfills()
		if err = cmp.Or(err, p.rescue()); err != nil {
			return err
		}
		for id, stop := range helping {
			if !slices.Contains(active, id) {
				stop()
				delete(helping, id)
			}
		}
		for _, id := range active {
			if helping[id] == nil {
				wanted, stop := context.WithCancel(ctx)
				helping[id] = stop
				helpers.Go(func() {
					if err := p.help(wanted, id); err != nil && wanted.Err() == nil {
						fail(err)
					}
				})
			}
		}
	}
	return context.Cause(ctx)
}

// help works on one backfill until the context ends.
func (p *process) help(ctx context.Context, id pg.BackfillID) error {
	encrypted, err := p.queue.DB.BackfillSettings(ctx, id)
	if err != nil || encrypted == nil {
		return err
	}
	options, err := p.codec.decodeOptions(encrypted)
	if err != nil {
		return err
	}
	p.log.Info("joining a backfill", "backfill", id)
	var batches int64
	defer func() { p.log.Info("leaving the backfill", "backfill", id, "batches", batches) }()
	for said := false; ; said = true {
		r := newRunner(p, id, options, false)
		err := r.work(ctx)
		batches += r.finished.Load()
		if unseen := r.unseen.Load(); unseen != nil && (!said || r.finished.Load() > 0) {
			p.log.Warn("cannot see the backfill's files, and leaves them to others; check this machine's mounts and permissions",
				"backfill", id, "file", *unseen)
		}
		if outage := r.outage.Load(); outage != nil && ctx.Err() == nil && (!said || r.finished.Load() > 0) {
			p.log.Warn("cannot read the backfill's bucket, and leaves its files to others", "backfill", id, "error", *outage)
		}
		if err != nil || sleep(ctx, unseenPause) != nil {
			return err
		}
	}
}
