package backup

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backfill"
	"crumbs/pipeline/backup/place"
)

// update is one change to one backup. Its caller holds the backup lock.
//
// Each kind of change ends in a snapshot, within which the manifest is replaced. So
// no hold can come between the decision to remove a day and its removal.
type update struct {
	db     *pg.DB
	place  place.Place
	record pg.Backup
	old    *manifest

	damaged map[string]bool
	// mentioned are the erased people whom the backfill queue named at the start.
	mentioned []retention.Person
}

// isOutdated reports whether new files would not fit those that the backup has.
func (u *update) isOutdated() bool {
	return u.old.isEmpty() || u.old.Schema != pg.SchemaVersion() || !slices.Equal(u.old.Recipients, u.record.Recipients)
}

// needsRefresh reports whether a restore would now give days that the database has changed or dropped.
func (u *update) needsRefresh() bool { return u.isOutdated() || u.old.Altered || u.old.Summary.Frozen }

func (u *update) isDamaged(files []file) bool {
	return slices.ContainsFunc(files, func(f file) bool { return u.damaged[f.Name] })
}

// findDamage reads every file.
func (u *update) findDamage(ctx context.Context) error {
	u.damaged = map[string]bool{}
	for _, f := range u.old.files() {
		if whole, err := f.isWhole(ctx, u.place); err != nil {
			return err
		} else if !whole {
			u.damaged[f.Name] = true
		}
	}
	return nil
}

// run does the work, removes the files that it has replaced, and records what the backup then holds.
func (u *update) run(ctx context.Context, work func(*update, context.Context) error) error {
	rules, err := u.db.Rules(ctx)
	if err != nil {
		return err
	}
	if len(rules.Erasures) > 0 {
		queue, err := backfill.Survey(ctx, u.db, rules)
		if err != nil {
			return err
		}
		for person := range queue.Erased {
			u.mentioned = append(u.mentioned, person)
		}
	}
	// What a killed refresh has left may be what fills the disk.
	if err := u.tidy(ctx); err != nil {
		return err
	}
	err = work(u, ctx)
	ctx = context.WithoutCancel(ctx)
	if untidy := u.tidy(ctx); untidy != nil {
		return cmp.Or(err, untidy)
	}
	u.record.Summary = u.old.summary()
	return cmp.Or(err, u.db.SaveBackup(ctx, &u.record))
}

// tidy removes the files that the manifest does not list. It reads that again, since a write that
// failed may still have replaced it.
func (u *update) tidy(ctx context.Context) error {
	stored, _, err := readManifest(ctx, u.place)
	if err != nil {
		return err
	}
	u.old = stored
	return stored.removeUnlisted(ctx, u.place)
}

// refresh brings the whole backup up to date or, while the database is faulty, only prunes it.
func (u *update) refresh(ctx context.Context) error {
	err := u.copyAll(ctx)
	if errors.Is(err, errFaulty) {
		u.old.Summary.Frozen = true
		_, err = u.applyRules(ctx)
	}
	return err
}

// purge removes the expired and erased days. If the table has lost or changed others, it makes a whole refresh.
func (u *update) purge(ctx context.Context) error {
	differs, err := u.applyRules(ctx)
	if err == nil && (differs || u.old.Cut || u.needsRefresh()) {
		return u.refresh(ctx)
	}
	return err
}

// saveRules removes no day, so it can run under any clock.
func (u *update) saveRules(ctx context.Context) error {
	if u.isOutdated() {
		return nil
	}
	return u.db.Snapshot(ctx, func(view *pg.View) error {
		next := *u.old
		if _, err := u.tryTables(ctx, view, &next); err != nil {
			return err
		}
		return u.commit(ctx, &next)
	})
}

func (u *update) copyAll(ctx context.Context) error {
	days, err := u.copyAhead(ctx)
	if err != nil {
		return err
	}
	if err := u.recordOverdue(ctx); err != nil {
		return err
	}
	return u.db.Snapshot(ctx, func(view *pg.View) error {
		plan, err := u.planLedger(ctx, view, u.isOutdated() || len(u.old.Ledger) >= fewPieces || u.isDamaged(slices.Concat(u.old.Ledger...)))
		if err != nil {
			return err
		}
		files, present, err := days.catchUp(ctx, view)
		if err != nil {
			return err
		} else if len(plan.sums.Faults(present)) > 0 {
			return errFaulty
		}
		next := *u.old
		if err := u.copyTables(ctx, view, plan, &next); err != nil {
			return err
		}
		next.Schema, next.Recipients, next.DayColumns, next.Days = pg.SchemaVersion(), u.record.Recipients, days.table.Columns, files
		next.DaysEntry = plan.sums.Head.Seq
		next.Summary.DaysAt, next.Summary.Frozen, next.Summary.LastErasure = view.Rules.Now, false, view.Rules.LastErasure()
		next.Summary.Mentioned, next.Cut, next.Altered = u.stillMentioned(view.Rules), false, false
		return u.commit(ctx, &next)
	})
}

// applyRules removes the days that must go, and copies the other tables if they are sound.
func (u *update) applyRules(ctx context.Context) (differs bool, err error) {
	if err := u.recordOverdue(ctx); err != nil {
		return false, err
	}
	err = u.db.Snapshot(ctx, func(view *pg.View) error {
		next := *u.old
		copied, err := u.tryTables(ctx, view, &next)
		if err != nil {
			return err
		}
		days, err := u.prune(ctx, view, next.withOwnRules(view.Rules))
		if err != nil {
			return err
		}
		// Without its record in the backup, an erasure would not outlast a restore.
		if (copied || next.isEmpty()) && !days.unread {
			next.Summary.LastErasure = view.Rules.LastErasure()
		}
		next.Days, differs = days.files, days.differs
		return u.commit(ctx, &next)
	})
	return differs, err
}

// tryTables is copyTables for a backup whose days stay as they are.
func (u *update) tryTables(ctx context.Context, view *pg.View, next *manifest) (copied bool, err error) {
	if u.isOutdated() {
		return false, nil
	}
	plan, err := u.planLedger(ctx, view, len(u.old.Ledger) >= manyPieces)
	if errors.Is(err, errFaulty) {
		next.Summary.Frozen = true
		return false, nil
	} else if err != nil {
		return false, err
	}
	next.Summary.Mentioned = u.stillMentioned(view.Rules)
	return true, u.copyTables(ctx, view, plan, next)
}

// stillMentioned gives the erased people whom tables other than the days may still name: those in
// the backfill queue, and those whose erasure no purge has finished.
func (u *update) stillMentioned(rules *retention.Rules) []retention.Person {
	people := slices.Clone(u.mentioned)
	for person, erasure := range rules.Erasures {
		if erasure.Due {
			people = append(people, person)
		}
	}
	return people
}

// withOwnRules adds the backup's own holds and policy to the rules, so that an edit
// of the database's by hand takes no day out of it.
func (m *manifest) withOwnRules(rules *retention.Rules) *retention.Rules {
	both := *rules
	both.Holds, both.Policy = slices.Concat(rules.Holds, m.holds()), cmp.Or(m.Summary.Policy, rules.Policy)
	return &both
}

// recordOverdue comes before the days go, since afterwards nothing shows that they were late.
func (u *update) recordOverdue(ctx context.Context) error {
	rules, err := u.db.Rules(ctx)
	if err != nil {
		return err
	}
	summary := regrouped(ctx, u.place, u.old, rules)
	removals, err := trimmedSince(ctx, u.db, summary)
	if err != nil {
		return err
	}
	var holdings retention.Holdings
	holdings.CountBackup(rules, summary, removals)
	return u.db.RecordOverdue(ctx, retention.Backups, holdings.Standing)
}

func (u *update) commit(ctx context.Context, next *manifest) error {
	if err := next.write(ctx, u.place); err != nil {
		return err
	}
	u.old = next
	return nil
}
