package backup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"filippo.io/age"
	"golang.org/x/sync/errgroup"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backup/place"
	"crumbs/pipeline/table"
	"crumbs/pipeline/trim"
	"crumbs/pipeline/verify"
)

// Source is a backup that can be restored.
type Source struct {
	place      place.Place
	manifest   *manifest
	identities []age.Identity
	// tables has a whole copy of each file that belongs to no date.
	tables  []file
	damaged []DamagedFile
}

// DamagedFile is a file that a restore could not use.
type DamagedFile struct {
	Name string `json:"name"`
	// Date is nil for a file whose second copy served.
	Date *day.Date `json:"date,omitempty"`
	Days int64     `json:"days"`
}

// Open finds all that would stop a restore, so that it can come before a database is made.
func Open(ctx context.Context, at place.Place, identities []age.Identity) (*Source, error) {
	m, damaged, err := readManifest(ctx, at)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", at, err)
	} else if m.isEmpty() {
		return nil, fmt.Errorf("%s: the backup %s", at, retention.BackupEmpty.Describe())
	}
	s := &Source{place: at, manifest: m, identities: identities, damaged: []DamagedFile{}}
	for _, name := range damaged {
		s.damaged = append(s.damaged, DamagedFile{Name: name})
	}
	for _, twins := range append([]copies{m.Tables}, m.Ledger...) {
		var good []file
		for _, f := range twins {
			if whole, err := f.isWhole(ctx, at); err != nil {
				return nil, err
			} else if whole {
				good = append(good, f)
			} else {
				s.damaged = append(s.damaged, DamagedFile{Name: f.Name})
			}
		}
		if len(good) == 0 {
			return nil, fmt.Errorf("%s and its copy are both damaged or missing, and no day can be restored without them", twins[0].Name)
		}
		s.tables = append(s.tables, good[0])
	}
	return s, s.unpack(ctx, s.tables[0], func(record, pg.Tuple) error { return nil })
}

func (s *Source) unpack(ctx context.Context, f file, visit func(record, pg.Tuple) error) error {
	var p *packer
	return f.each(ctx, s.place, func(r record) (err error) {
		if p == nil {
			p, err = openPacker(r, s.identities)
			return err
		}
		tuples, err := p.unpack(r.body)
		if err != nil {
			return f.explain(err)
		}
		return visit(r, tuples)
	})
}

// Unpack gives the content of every file that the backup lists, as a restore reads it.
func (s *Source) Unpack(ctx context.Context, visit func(name string, content []byte)) (err error) {
	for _, f := range s.manifest.files() {
		err = cmp.Or(err, s.unpack(ctx, f, func(_ record, tuples pg.Tuple) error {
			visit(f.Name, tuples)
			return nil
		}))
	}
	return err
}

// Restored is what a restore loaded.
type Restored struct {
	Database ledger.DatabaseID `json:"database"`
	// DaysAt is when the backup last had every day, and RulesAt when it last had the rules.
	DaysAt  time.Time `json:"daysAt"`
	RulesAt time.Time `json:"rulesAt"`
	Days    int64     `json:"days"`
	// Expired and Erased days were in the backup, and were not written.
	Expired int64 `json:"expired"`
	Erased  int64 `json:"erased"`
	// Missing are the other days that the ledger counts and the database does not get.
	Missing int64         `json:"missing"`
	Damaged []DamagedFile `json:"damaged"`
}

// LostDates counts the dates whose file was damaged.
func (r *Restored) LostDates() (n int) {
	for _, f := range r.Damaged {
		if f.Date != nil {
			n++
		}
	}
	return n
}

// restore is one run of Source.Restore.
type restore struct {
	*Source
	db     *pg.DB
	loader *pg.Loader
	rules  *retention.Rules
	roster *pg.Roster

	mutex  sync.Mutex
	result Restored
	intact []pg.RowGroup
	// pulledIn are the days that a policy has cut short since they were copied, with their new expiry.
	pulledIn map[day.Date][]pg.RowMeta
	// suspects are the days from which rules of collection may have taken points since they were copied.
	suspects map[day.Date][]pg.TrimDue
}

// Restore loads the backup into an empty database that was opened with
// pg.Location.AsFound. prepare is called once the ledger is there, before any day is judged.
func (s *Source) Restore(ctx context.Context, db *pg.DB, takeOver bool, prepare func() error) (Restored, error) {
	m := s.manifest
	r := &restore{Source: s, db: db, pulledIn: map[day.Date][]pg.RowMeta{}, suspects: map[day.Date][]pg.TrimDue{}}
	r.result = Restored{Database: m.Database, DaysAt: m.Summary.DaysAt.Truncate(time.Second), RulesAt: m.Summary.RulesAt.Truncate(time.Second), Damaged: s.damaged}
	err := db.Load(ctx, func(loader *pg.Loader) error {
		r.loader = loader
		upgrade := func(ctx context.Context) error {
			if err := loader.Upgrade(ctx); err != nil {
				return err
			}
			return prepare()
		}
		steps := []func(context.Context) error{r.loadTables, upgrade, r.readRules, r.loadDays}
		if m.Schema < pg.SchemaVersion() {
			// Only today's schema gives the rules, but the migrations must also see the days.
			steps = append(slices.Insert(steps, 3, r.loadTables), upgrade)
		}
		for _, step := range steps {
			if err := step(ctx); err != nil {
				return err
			}
		}
		return loader.Finish(ctx, func(tx *pg.Tx) error { return r.finish(ctx, tx, takeOver) })
	})
	if err == nil {
		err = cmp.Or(verify.NoteIntact(ctx, db, r.intact), r.trim(ctx), db.Tidy(ctx))
	}
	if err == nil && takeOver {
		err = s.takeOver(ctx, db)
	}
	return r.result, err
}

func (r *restore) loadTables(ctx context.Context) error {
	err := r.loader.Start(ctx, r.manifest.Schema)
	emptied := map[string]bool{}
	for i := 0; err == nil && i < len(r.tables); i++ {
		err = r.unpack(ctx, r.tables[i], func(stored record, tuples pg.Tuple) error {
			var table pg.Table
			err := json.Unmarshal(stored.header, &table)
			if err == nil && !emptied[table.Name] {
				emptied[table.Name], err = true, r.loader.EmptyTable(ctx, table)
			}
			if err != nil || len(tuples) == 0 {
				return err
			}
			return r.loader.LoadTable(ctx, table, func(yield func(pg.Tuple) error) error { return yield(tuples) })
		})
	}
	return err
}

func (r *restore) readRules(ctx context.Context) (err error) {
	if r.rules, err = r.db.Rules(ctx); err == nil {
		r.roster = r.db.Roster(r.rules)
	}
	return err
}

func (r *restore) loadDays(ctx context.Context) error {
	loaders, ctx := errgroup.WithContext(ctx)
	loaders.SetLimit(workers())
	for i := range r.manifest.Days {
		loaders.Go(func() error { return r.loadDate(ctx, &r.manifest.Days[i]) })
	}
	err := loaders.Wait()
	slices.SortFunc(r.result.Damaged, func(a, b DamagedFile) int { return cmp.Compare(a.Name, b.Name) })
	return err
}

// loadDate reads a file twice, so that nothing of a damaged one is written.
func (r *restore) loadDate(ctx context.Context, f *dateFile) error {
	labels, err := readLabels(ctx, r.place, r.rules, f.file)
	if errors.Is(err, errDamaged) {
		return r.noteDamage(ctx, f)
	} else if err != nil {
		return err
	}
	var (
		columns         = r.manifest.dayTable()
		expired, erased int64
		pulledIn        []pg.RowMeta
	)
	groups, err := r.loader.LoadDate(ctx, columns, f.Date, func(yield func(pg.Tuple) error) error {
		return r.unpack(ctx, f.file, func(_ record, tuple pg.Tuple) error {
			row, err := columns.ParseDay(tuple)
			if err != nil {
				return err
			}
			now, err := r.shortened(ctx, &row.StoredRow)
			if err != nil {
				return err
			}
			switch state := table.Judge(r.rules, now); {
			case !state.MustDestroy():
				if now.Seal != row.Seal {
					pulledIn = append(pulledIn, now)
				}
				return yield(tuple)
			case state.Erased:
				erased++
			default:
				expired++
			}
			return nil
		})
	})
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.result.Expired, r.result.Erased = r.result.Expired+expired, r.result.Erased+erased
	if len(pulledIn) > 0 {
		r.pulledIn[f.Date] = pulledIn
	}
	if r.manifest.Altered {
		for _, l := range labels {
			r.suspects[f.Date] = append(r.suspects[f.Date], pg.TrimDue{Date: f.Date, Person: l.Person})
		}
	}
	// A label that opens shows that the row is the very one that passed its check.
	if !slices.ContainsFunc(labels, func(l label) bool { return !l.Intact }) {
		r.intact = append(r.intact, groups...)
	}
	return err
}

// noteDamage counts a date as lost, unless its file is missing because a refresh has just replaced it.
func (r *restore) noteDamage(ctx context.Context, f *dateFile) error {
	if m, _, err := readManifest(ctx, r.place); err != nil {
		return err
	} else if !slices.Contains(m.files(), f.file) {
		return errors.New("the backup was refreshed during the restore; run the restore again")
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.result.Damaged = append(r.result.Damaged, DamagedFile{f.Name, &f.Date, r.rules.StandingOf(&f.BackupDate).Total()})
	return nil
}

// shortened applies each cut of the retention since the row was copied, as the original table has.
func (r *restore) shortened(ctx context.Context, row *pg.StoredRow) (pg.RowMeta, error) {
	if !r.manifest.Cut && !r.manifest.Altered {
		return row.RowMeta, nil
	}
	var terms day.Terms
	if len(r.rules.Groups) > 0 {
		var err error
		if terms, err = r.roster.TermsOf(ctx, row.ID.Employee); err != nil {
			return row.RowMeta, err
		}
	}
	days := r.rules.ShortestOf(terms.Group, r.manifest.Summary.DaysAt)
	var near *day.Point
	if row.Basis == "" {
		var doc struct{ Last []float64 }
		if json.Unmarshal(row.Doc, &doc) == nil && len(doc.Last) >= 2 {
			near = &day.Point{Lat: doc.Last[0], Lon: doc.Last[1]}
		}
	}
	old, cut := day.Expiry{At: row.ExpiresAt.Unix(), Basis: row.Basis}, row.RowMeta
	expiry := old.Shortened(row.ID.Date, days, near)
	cut.ExpiresAt, cut.Basis, cut.Seal = time.Unix(expiry.At, 0), expiry.Basis, r.rules.Key.Reseal(row.Seal, row.ID, old, expiry)
	return cut, nil
}

// finish makes the ledger's sums those of the table again.
func (r *restore) finish(ctx context.Context, tx *pg.Tx, takeOver bool) error {
	if len(r.pulledIn) > 0 {
		if err := tx.SetExpiries(ctx, r.pulledIn); err != nil {
			return err
		}
	}
	tables, err := tx.DayTables(ctx)
	if err != nil {
		return err
	}
	groups, err := tx.RowGroups(ctx, tables)
	if err != nil {
		return err
	}
	result, present, recorded := &r.result, verify.Actual(r.db.ID, tx.Rules, groups), r.manifest.Sums.Total.Rows
	// The backup may still have had days that the ledger already counts as destroyed.
	absent := recorded.Balance() - present.Days
	rows := ledger.Rows{Purged: max(0, min(absent, result.Expired)), Seal: recorded.Seal ^ present.DaysSeal}
	rows.Erased = max(0, min(absent-rows.Purged, result.Erased))
	rows.Adjusted = rows.Purged + rows.Erased - absent
	result.Days, result.Missing = present.Days, max(0, -rows.Adjusted)

	switch {
	case !takeOver:
		err = tx.ForgetPlaces(ctx)
	case result.LostDates() > 0:
		err = tx.AskForReimport(ctx, time.Unix(0, 0))
	default:
		err = tx.AskForReimport(ctx, r.manifest.Summary.DaysAt)
	}
	if err != nil {
		return err
	}
	_, err = tx.RecordChange(ctx, ledger.Event{
		Kind: ledger.Restored, About: oplog.Everyone, Rows: rows, Restore: &ledger.Restore{TakeOver: takeOver, DaysAt: result.DaysAt, DamagedDates: result.LostDates()},
	})
	return err
}

// trim applies the rules of collection to a backup that got them, and had yet to be refreshed.
func (r *restore) trim(ctx context.Context) error {
	for date, days := range r.suspects {
		counts, err := trim.Days(ctx, r.db, date, days)
		if err != nil {
			return err
		}
		r.result.Days -= counts.Emptied
	}
	return nil
}

// takeOver puts the place on record where it is now. Until the other backups are
// reached, all that is known of them is that they may hold what this one does.
func (s *Source) takeOver(ctx context.Context, db *pg.DB) error {
	known, err := db.Backups(ctx)
	for i := 0; err == nil && i < len(known); i++ {
		known[i].Summary = retention.BackupSummary{Dates: s.manifest.summary().Dates}
		err = db.SaveBackup(ctx, &known[i])
	}
	if err != nil {
		return err
	}
	return db.SaveBackup(ctx, &pg.Backup{ID: s.manifest.ID, Place: s.place.String(), Recipients: s.manifest.Recipients, Summary: s.manifest.summary()})
}
