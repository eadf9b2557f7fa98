package backup

import (
	"context"
	"errors"
	"slices"

	"crumbs/model/day"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backup/place"
)

// pruned is the outcome of applying the rules to the files of dates.
type pruned struct {
	files []dateFile
	// unread says that a file which may hold an erased person could not be read.
	unread bool
	// differs says that only the table can put a file right: it is damaged, or has a
	// row that was changed or removed for another reason than these rules.
	differs bool
}

// prune copies nothing from the table, so it is safe whatever state that is in.
// Unless there is a new erasure, it reads only the dates that have lost days.
func (u *update) prune(ctx context.Context, view *pg.View, rules *retention.Rules) (p pruned, err error) {
	partitions, err := view.PartitionFiles(ctx)
	if err != nil {
		return p, err
	}
	for _, f := range u.old.Days {
		standing := rules.StandingOf(&f.BackupDate)
		due, rewritten := standing.Awaiting+standing.Overdue, f.Partition != partitions[f.Date]
		if due == 0 && !rewritten && rules.LastErasure() <= u.old.Summary.LastErasure {
			p.files = append(p.files, f)
			continue
		}
		left, kept, err := u.pruneFile(ctx, rules, f)
		switch {
		case errors.Is(err, errDamaged) && due == standing.Total() && !mayBeHeld(rules, f.Date):
		case errors.Is(err, errDamaged):
			p.files, p.unread, p.differs = append(p.files, f), true, true
		case err != nil:
			return p, err
		case len(kept) > 0:
			if rewritten && partitions[f.Date] != 0 && !u.isOutdated() && tableHas(ctx, view, u.old.dayTable(), f.Date, kept) {
				left.Partition = partitions[f.Date]
			}
			p.files, p.differs = append(p.files, left), p.differs || left.Partition != partitions[f.Date]
		}
	}
	return p, nil
}

func mayBeHeld(rules *retention.Rules, date day.Date) bool {
	return slices.ContainsFunc(rules.Holds, func(h retention.Hold) bool { return h.ReleasedAt.IsZero() && h.From <= date && date <= h.To })
}

// tableHas is false too for a partition that cannot be read.
func tableHas(ctx context.Context, view *pg.View, table pg.Table, date day.Date, days []label) bool {
	present := map[uint64]bool{}
	err := view.ListDays(ctx, table, date, func(row pg.DumpedDay) error {
		present[row.Version] = true
		return nil
	})
	return err == nil && !slices.ContainsFunc(days, func(l label) bool { return !present[l.Version] })
}

// pruneFile gives a file without the days that must go, and the days that stay.
func (u *update) pruneFile(ctx context.Context, rules *retention.Rules, f dateFile) (left dateFile, kept []label, err error) {
	labels, err := readLabels(ctx, u.place, rules, f.file)
	if err != nil {
		return f, nil, err
	}
	left, stays := f, []bool{true} // the first record has the key
	for _, l := range labels {
		state := rules.JudgeCopied(f.Date, l.group())
		if stays = append(stays, !state.MustDestroy()); state.MustDestroy() {
			left.Version ^= l.Version
		} else {
			kept = append(kept, l)
		}
	}
	if left.BackupDate = groupsOf(rules, f.Date, kept); len(kept) == 0 || len(kept) == len(labels) {
		return left, kept, nil
	}
	left.file, err = writeFile(ctx, u.place, f.Date.String(), func(add func(record) error) error {
		i := -1
		return f.each(ctx, u.place, func(r record) error {
			if i++; i >= len(stays) || !stays[i] {
				return nil
			}
			return add(r)
		})
	})
	return left, kept, err
}

func readLabels(ctx context.Context, at place.Place, rules *retention.Rules, f file) (labels []label, err error) {
	labeller, first := newLabeller(&rules.Key), true
	err = f.each(ctx, at, func(r record) error {
		if first {
			first = false
			return nil
		}
		l, err := labeller.read(r)
		labels = append(labels, l)
		return err
	})
	return labels, err
}

func groupsOf(rules *retention.Rules, date day.Date, labels []label) retention.BackupDate {
	days := make([]retention.DayGroup, len(labels))
	for i, l := range labels {
		days[i] = l.group()
	}
	return rules.GroupDays(date, days)
}
