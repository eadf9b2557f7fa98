package backup

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/table"
	"crumbs/pipeline/verify"
)

// workers is how many dates are copied at once.
func workers() int { return min(runtime.GOMAXPROCS(0), 8) }

// errFaulty says that the database fails a check, so that nothing of it may replace what a backup has.
var errFaulty = errors.New("a check of the database fails")

// dayCopier brings the files of dates up to date.
type dayCopier struct {
	*update
	table pg.Table

	mutex sync.Mutex
	files map[day.Date]dateFile // the newest that is whole
	// edited are the versions of the rows that copyAhead found edited. If the check that follows
	// passes, a closed incident has accepted them. An edited row that is not among them is a new fault.
	edited map[uint64]bool
	intact []pg.RowGroup
}

// copyAhead copies what has changed, each date as of its own moment, so that no
// lock is held against a hold or a purge. Then it checks the database.
func (u *update) copyAhead(ctx context.Context) (*dayCopier, error) {
	c := &dayCopier{update: u, files: map[day.Date]dateFile{}, edited: map[uint64]bool{}}
	if open, err := u.db.OpenIncident(ctx); err != nil {
		return nil, err
	} else if len(open.Faults) > 0 {
		return nil, errFaulty
	}
	if err := u.findDamage(ctx); err != nil {
		return nil, err
	}
	for _, f := range u.old.Days {
		if !u.damaged[f.Name] && !u.isOutdated() {
			c.files[f.Date] = f
		}
	}
	var (
		rules      *retention.Rules
		partitions map[day.Date]uint32
	)
	err := u.db.Snapshot(ctx, func(view *pg.View) error {
		tables, err := view.Tables(ctx)
		if rules, c.table = view.Rules, tables.Days; err == nil {
			partitions, err = view.PartitionFiles(ctx)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	now, err := u.db.Sighting(ctx)
	if err != nil {
		return nil, err
	} else if now.Head.Seq == u.old.DaysEntry { // nothing has happened since
		maps.DeleteFunc(partitions, func(date day.Date, _ uint32) bool { return c.files[date].Name != "" })
	}
	copiers, copying := errgroup.WithContext(ctx)
	copiers.SetLimit(min(2*workers(), 8)) // each spends about half its time waiting for the server or the disk
	for date := range partitions {
		copiers.Go(func() error {
			return u.db.SnapshotOf(copying, date, func(view *pg.View) error {
				_, _, err := c.copyDate(copying, view, rules, date, false)
				return err
			})
		})
	}
	if err = copiers.Wait(); err == nil {
		err = verify.NoteIntact(ctx, u.db, c.intact)
	}
	if err != nil {
		return nil, err
	}
	check, err := verify.Check(ctx, u.db, verify.ChangedRows)
	if err == nil && check.FaultCount > 0 {
		err = errFaulty
	}
	return c, err
}

// catchUp gives the files of the view's moment, and copies the few dates that have changed since copyAhead.
func (c *dayCopier) catchUp(ctx context.Context, view *pg.View) (files []dateFile, present ledger.Actual, err error) {
	partitions, err := view.PartitionFiles(ctx)
	if err != nil {
		return nil, present, err
	}
	present = verify.Actual(c.db.ID, view.Rules, nil)
	for _, date := range slices.Sorted(maps.Keys(partitions)) {
		f, listed, err := c.copyDate(ctx, view, view.Rules, date, true)
		if err != nil {
			return nil, present, err
		}
		present.Days, present.DaysSeal = present.Days+listed.Rows, present.DaysSeal^listed.Seal
		if f.Partition = partitions[date]; len(f.Groups) > 0 {
			files = append(files, f)
		}
	}
	return files, present, nil
}

// copyDate writes a date's file unless it has one with the same rows. It also
// counts the partition's rows, those that are due included.
func (c *dayCopier) copyDate(ctx context.Context, view *pg.View, rules *retention.Rules, date day.Date, checked bool) (f dateFile, all pg.RowGroup, err error) {
	var (
		version uint64
		days    []retention.DayGroup
	)
	err = view.ListDays(ctx, c.table, date, func(row pg.DumpedDay) error {
		if all.Rows, all.Seal = all.Rows+1, all.Seal^row.Seal; !table.Judge(rules, row.RowMeta).MustDestroy() {
			version, days = version^row.Version, append(days, labelOf(rules, &row).group())
		}
		return nil
	})
	if err != nil || len(days) == 0 {
		return f, all, err
	}
	c.mutex.Lock()
	f, has := c.files[date]
	c.mutex.Unlock()
	if !has || f.Version != version {
		if f.file, err = c.writeDate(ctx, view, rules, date, checked); err != nil {
			return f, all, err
		}
	}
	f.Version, f.BackupDate = version, rules.GroupDays(date, days)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.files[date] = f
	return f, all, nil
}

// writeDate checks each row on its way, so that no check has to read it again.
func (c *dayCopier) writeDate(ctx context.Context, view *pg.View, rules *retention.Rules, date day.Date, checked bool) (file, error) {
	packer, first, err := newPacker(c.record.Recipients)
	if err != nil {
		return file{}, err
	}
	var (
		labels = newLabeller(&rules.Key)
		edited []uint64
	)
	written, err := writeFile(ctx, c.place, date.String(), func(add func(record) error) error {
		if err := add(first); err != nil {
			return err
		}
		return view.EachDay(ctx, c.table, date, func(row pg.DumpedDay) error {
			label := labelOf(rules, &row)
			if label.Intact = verify.IsIntact(rules, row.StoredRow); !label.Intact {
				edited = append(edited, row.Version)
			}
			if table.Judge(rules, row.RowMeta).MustDestroy() {
				return nil
			}
			return add(labels.attach(label, packer.pack(row.Tuple)))
		})
	})
	var groups []pg.RowGroup
	if err == nil && len(edited) == 0 {
		groups, err = view.RowGroups(ctx, []pg.DayTable{pg.PartitionOf(date)})
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.intact = append(c.intact, groups...)
	for _, version := range edited {
		if checked && !c.edited[version] {
			return written, errFaulty
		}
		c.edited[version] = true
	}
	return written, err
}
