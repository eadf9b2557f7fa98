package backfill

import (
	"context"
	"log/slog"
	"runtime"
	"sync"
	"time"

	"crumbs/pg"
)

const (
	rescueInterval = time.Second
	// maxWriters keeps a large machine from using up the server's connections.
	maxWriters = 8
)

// process is what the backfills that one process works on share.
type process struct {
	queue *pg.Queue
	codec *codec
	log   *slog.Logger

	// isolation is held exclusively by an isolated batch, so that a crash is blamed on the right file.
	isolation sync.RWMutex

	workers   int // alive at the last rescue, this one included
	rescuedAt time.Time
}

func join(ctx context.Context, db *pg.DB, log *slog.Logger) (*process, error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return nil, err
	}
	codec, err := newCodec(&rules.Key)
	if err != nil {
		return nil, err
	}
	if err := endAbandoned(ctx, db, *rules); err != nil {
		return nil, err
	}
	queue, err := db.JoinQueue(ctx, min(runtime.GOMAXPROCS(0), maxWriters)+pg.JobsAtOnce)
	return &process{queue: queue, codec: codec, log: log}, err
}

// rescue requeues the batches of dead workers, at most once in rescueInterval.
func (p *process) rescue() error {
	if time.Since(p.rescuedAt) < rescueInterval {
		return nil
	}
	rescued, workers, err := p.queue.Rescue()
	if p.rescuedAt, p.workers = time.Now(), workers; rescued > 0 {
		p.log.Warn("a worker is gone; its batches are back in the queue", "batches", rescued)
	}
	return err
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
