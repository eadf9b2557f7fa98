// Package ingest is the import pipeline. Readers turn inputs into parts, a
// queue groups the parts by date in bounded memory, and writers merge them
// into the table, each on a connection of its own.
package ingest

import (
	"cmp"
	"context"
	"iter"
	"regexp"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"crumbs/importers/roster"
	"crumbs/importers/scratch"
	"crumbs/importers/source"
	"crumbs/model/day"
	"crumbs/model/phones"
	"crumbs/model/retention"
	"crumbs/model/zones"
	"crumbs/pg"
)

const maxParallel = 8

// Options say who owns GPX files and how to date them.
type Options struct {
	Employee   string
	FromFolder bool
	// Unattended says that nobody vouches for folders: one owns its files only if
	// it is an id in the roster, has stored days or matches EmployeePattern. Nor
	// does anybody vouch for points that were retracted, so they are left out.
	Unattended      bool
	EmployeePattern *regexp.Regexp // anchored at both ends; may be nil
	Roster          *roster.Roster // may be nil
	Zone            *time.Location // nil: the zone of each position
	DryRun          bool

	// Spellings is set where this is one of several runs that make up an import.
	Spellings *Spellings

	// Watched says that the inputs stay where they are, so the summary has their days in Held.
	Watched bool

	// Progress, if set, is told of input bytes as they are read.
	Progress func(bytes int64)
	// Finished, if set, is called for each input once all its days are committed,
	// never twice at once. Such an import reads unchanged files too.
	Finished func(Result) error
}

// run is one import.
type run struct {
	Options
	store     store
	rules     *retention.Rules    // as of the start; each write checks again
	retracted retention.Retracted // empty unless the run is unattended
	settings  day.Settings
	staff     *pg.Roster // the stored one
	cache     importCache
	stored    storedIDs
	waiting   waitingTrails
	queue     *queue
	early     *earlyDates
	space     scratch.Space

	mutex   sync.Mutex
	summary Summary
	phones  []phones.Check // not yet saved
}

// Run imports the inputs. A bad input is in the summary; the error is for what
// stopped the import, and then the summary covers the inputs that were finished.
// db may be nil for a dry run where there is no database yet.
func Run(ctx context.Context, db *pg.DB, inputs iter.Seq[source.Input], options Options) (Summary, error) {
	database := newDatabaseStore(db)
	r := &run{Options: options, store: database}
	if options.DryRun {
		dryRun := newDryRunStore(db, &r.space)
		defer dryRun.close()
		r.store = dryRun
	}
	if db != nil {
		r.space.OnCreate = recordTempFolder(ctx, db, options.DryRun)
	}
	if r.Progress == nil {
		r.Progress = func(int64) {}
	}
	if r.Spellings == nil {
		r.Spellings = &Spellings{}
	}
	var err error
	if r.rules, err = r.store.Rules(ctx); err != nil {
		return Summary{}, err
	}
	r.settings = r.rules.Settings(day.Zones{Of: func(employee string) *time.Location { return cmp.Or(r.Roster.Zone(employee), r.Zone) }, At: zones.At})
	r.staff = db.Roster(r.rules)
	r.settings.Terms = func(employee string) (day.Terms, error) { return r.staff.TermsOf(ctx, employee) }
	r.cache.init(r)
	r.stored.from = r.store
	if r.Unattended { // before any write, so that the order of files does not decide which folders are known
		if err := r.stored.load(ctx, ""); err != nil {
			return Summary{}, err
		}
	}
	if r.Unattended && db != nil {
		if r.retracted, err = db.Retracted(ctx); err != nil {
			return Summary{}, err
		}
	}
	if err := scratch.Sweep(); err != nil {
		return Summary{}, err
	}
	err = r.readAndWrite(ctx, inputs)
	if closing := r.space.Close(); err == nil {
		err = closing
	}
	if err == nil {
		err = r.cache.flush(ctx)
	}
	if err == nil {
		err = database.reclaim(ctx)
	}
	r.summary.Sort()
	return r.summary, err
}

func (r *run) readAndWrite(ctx context.Context, inputs iter.Seq[source.Input]) error {
	readers := min(runtime.GOMAXPROCS(0), maxParallel)
	writers := readers + 1 // one more, to use the time that the others wait for the disk
	all, ctx := errgroup.WithContext(ctx)
	r.queue, r.early = newQueue(writers), newEarlyDates()
	defer context.AfterFunc(ctx, r.queue.abort)()

	shares := make(chan share, sharesAhead)
	all.Go(func() error {
		defer close(shares)
		return r.dispatch(ctx, inputs, shares)
	})
	var reading sync.WaitGroup
	reading.Add(readers)
	for range readers {
		all.Go(func() error {
			defer reading.Done()
			return (&reader{run: r}).readShares(ctx, shares)
		})
	}
	all.Go(func() error {
		defer r.queue.close()
		reading.Wait()
		close(r.early.found)
		return r.submitWaiting(ctx, 0)
	})
	all.Go(func() error { return r.createPartitions(ctx) })
	for range writers {
		all.Go(func() error { return r.writeBatches(ctx) })
	}
	return all.Wait()
}
