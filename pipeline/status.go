package pipeline

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
)

// Status is what a monitor needs to know. It holds no id and no path.
type Status struct {
	Now      time.Time         `json:"now"`
	Database ledger.DatabaseID `json:"database"`
	// Compliant says that nothing is or may be overdue now, purging has not stopped, no backup is stuck, no
	// time is wrong and no fault is open. A report also judges the past, so it can fail while this is true.
	Compliant bool `json:"compliant"`
	// OpenFaults are those that checks have recorded. Reading the status makes no check.
	OpenFaults []ledger.RecordedFault `json:"openFaults"`
	// PurgingStopped says that UnpurgedSince is longer ago than the grace period.
	PurgingStopped bool                   `json:"purgingStopped"`
	UnpurgedSince  time.Time              `json:"unpurgedSince,omitzero"`
	GraceSeconds   int64                  `json:"graceSeconds"`
	Jobs           []LastJob              `json:"jobs"`
	DaysAwaiting   int64                  `json:"daysAwaitingPurge"`
	DaysOverdue    int64                  `json:"daysOverdue"`
	FilesWaiting   int64                  `json:"filesWaiting"`
	FilesFailed    int64                  `json:"filesFailed"`
	FilesOverdue   int64                  `json:"filesOverdue"`
	InboxesUnseen  int                    `json:"inboxesUnseen"`
	HoldsInForce   int                    `json:"holdsInForce"`
	Backups        []retention.BackupInfo `json:"backups"`
	// LastArrival is when an import last stored a day or added to one.
	LastArrival time.Time `json:"lastArrivalAt,omitzero"`
	// Overdue has an entry for each place that has anything overdue.
	Overdue            map[retention.Place]int64 `json:"overdue"`
	ErasuresHeld       int64                     `json:"erasuresHeld"`
	ErasuresUnfinished int64                     `json:"erasuresUnfinished"`
	// MaybeOverdue says that a place which this host cannot see may be overdue, depending on whose days it has.
	MaybeOverdue bool `json:"maybeOverdue"`
	// BackupStuck says that a backup is in a state in which no purge can change it.
	BackupStuck bool `json:"backupStuck"`
	// WrongTimes says that the ledger has entries dated after Now, which stops every job.
	WrongTimes bool `json:"wrongTimes"`
	// NewerPostgres is an installed major version that the private database could move to.
	NewerPostgres int `json:"newerPostgres,omitempty"`
	Fleet
}

// LastJob is how the last job of a kind ended.
type LastJob struct {
	Job     ledger.Kind `json:"job"`
	EndedAt time.Time   `json:"endedAt,omitzero"` // zero if none has run
	Failed  bool        `json:"failed"`
}

// ReadStatus reads the ids of the last month's days, and no document or file.
func ReadStatus(ctx context.Context, db *pg.DB) (s Status, err error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return s, err
	}
	// In a large fleet the count takes longer than all the rest.
	var fleet Fleet
	both, ctx := errgroup.WithContext(ctx)
	both.Go(func() (err error) {
		fleet, err = countFleet(ctx, db, rules)
		return err
	})
	both.Go(func() (err error) {
		s, err = readStanding(ctx, db, rules)
		return err
	})
	err = both.Wait()
	s.Employees, s.PhonesSilent = fleet.Employees, fleet.PhonesSilent
	return s, err
}

func readStanding(ctx context.Context, db *pg.DB, rules *retention.Rules) (Status, error) {
	inv := Inventory{Rules: rules, otherIDs: true}
	err := inv.take(ctx, db)
	if err != nil {
		return Status{}, err
	}
	days, files := inv.days, inv.files
	s := Status{Now: rules.Now, Database: db.ID, GraceSeconds: rules.Policy.GraceSeconds, HoldsInForce: rules.HoldsInForce()}
	for _, kind := range []ledger.Kind{ledger.Run, ledger.Import, ledger.Purge} {
		last, err := lastJob(ctx, db, kind)
		if err != nil {
			return s, err
		}
		s.Jobs = append(s.Jobs, last)
	}
	if s.LastArrival, err = db.LastArrival(ctx); err != nil {
		return s, err
	}
	if s.UnpurgedSince, err = db.UnpurgedSince(ctx); err != nil {
		return s, err
	}
	s.PhonesKeepExpired = sumUpPhones(inv.phones).Keeping
	s.InboxesUnseen, s.Backups = files.NextSweep.InboxesUnseen, inv.backupInfos()
	s.DaysAwaiting, s.DaysOverdue = days.Awaiting, days.Overdue
	s.FilesWaiting, s.FilesFailed, s.FilesOverdue = files.Waiting, files.Failed, files.Overdue
	s.PurgingStopped = !s.UnpurgedSince.IsZero() && s.Now.Sub(s.UnpurgedSince) > rules.Policy.Grace()
	erasures := inv.Copies.IncompleteErasures(rules.Erasures)
	s.ErasuresHeld, s.ErasuresUnfinished = erasures[retention.ErasureHeld], erasures[retention.ErasureUnfinished]
	s.Overdue = map[retention.Place]int64{}
	for place, holdings := range inv.Copies {
		if holdings.Overdue > 0 {
			s.Overdue[place] = holdings.Overdue
		}
		s.MaybeOverdue = s.MaybeOverdue || !holdings.MaybeOverdueSince.IsZero()
	}
	s.BackupStuck = slices.ContainsFunc(s.Backups, func(b retention.BackupInfo) bool {
		return b.State == retention.BackupAhead || b.State == retention.BackupUnreadable
	})
	if s.NewerPostgres, err = db.NewerPostgres(ctx); err != nil {
		return s, err
	}
	incident, err := db.OpenIncident(ctx)
	if err != nil {
		return s, err
	}
	s.OpenFaults = append([]ledger.RecordedFault{}, incident.Faults...)
	clock, err := readClock(ctx, db)
	s.WrongTimes = clock.Doubt().BehindLedger != 0
	s.Compliant = !s.PurgingStopped && !s.WrongTimes && !s.MaybeOverdue && !s.BackupStuck && len(s.Overdue)+len(s.OpenFaults) == 0
	return s, err
}

func lastJob(ctx context.Context, db *pg.DB, kind ledger.Kind) (LastJob, error) {
	entry, err := db.LastEntry(ctx, kind)
	if errors.Is(err, pg.ErrNoEntry) {
		err = nil
	}
	return LastJob{Job: kind, EndedAt: entry.At, Failed: entry.Failed}, err
}
