package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/inboxes"
	"crumbs/pipeline/operatorlog"
	"crumbs/pipeline/table"
	"crumbs/pipeline/verify"
)

// dateLockWait is how long a retraction waits for the readers and imports of one date.
const dateLockWait = 5 * time.Second

// RetractRequest says what to take back.
type RetractRequest struct {
	Employee string
	ledger.Retraction
	DryRun bool
}

func (r *RetractRequest) spans(date day.Date) bool { return r.From <= date && date <= r.To }

// Retracted is what a retraction did or, in a preview, would do.
type Retracted struct {
	Days []table.RetractedDay `json:"days"`
	// LockedDates are as they were, because another session had locked them.
	LockedDates []day.Date `json:"lockedDates,omitempty"`
	// Files are the uploads that move to failed/.
	Files         []inbox.FileInfo `json:"files"`
	InboxesUnseen int              `json:"inboxesUnseen"`
	NearSpellings []string         `json:"nearSpellings,omitempty"`
	// Finished says that nothing is left to do, but for what a hold keeps.
	Finished bool `json:"finished"`
	// Unfinished are the employee's earlier retractions that still have work left.
	Unfinished []ledger.Retraction `json:"unfinishedEarlier,omitempty"`
}

// Count counts the days with a fate.
func (r *Retracted) Count(fate table.Fate) (n int64) {
	for i := range r.Days {
		if r.Days[i].Fate == fate {
			n++
		}
	}
	return n
}

var errEditedDays = errors.New("a day that was changed by hand was left as it is; `crumbs verify` shows the way out")

// Retract takes an employee's days, or their GPX points, out of every managed copy.
// It gives no result if nothing was changed.
func Retract(ctx context.Context, db *pg.DB, request RetractRequest) (*Retracted, error) {
	ctx = pg.WithLockBudget(ctx, lockBudget)
	result := &Retracted{Days: []table.RetractedDay{}, Files: []inbox.FileInfo{}}
	open, err := result.prepare(ctx, db, &request)
	if err != nil {
		return nil, fmt.Errorf("nothing was retracted: %w", err)
	} else if request.DryRun {
		return result, nil
	}
	// Files go first. Otherwise an interruption could leave a file in done/ whose days are gone.
	err = cmp.Or(result.retractFiles(ctx, db, &request), result.retractDays(ctx, db, &request))
	purged, undestroyed := destroyCopies(ctx, db)
	if len(purged.BackupsLeft) > 0 {
		undestroyed = cmp.Or(undestroyed, errBackupsLeft)
	}
	if result.Count(table.Edited) > 0 {
		err = cmp.Or(err, errEditedDays)
	} else {
		err = cmp.Or(err, undestroyed)
	}
	end := request.Retraction
	result.Unfinished = nil
	for _, order := range open {
		if !end.Covers(order.Retraction) {
			result.Unfinished = append(result.Unfinished, *order.Retraction)
		} else if err == nil {
			end.Finishes = append(end.Finishes, order.Seq)
		}
	}
	totals := ledger.Totals{Destroyed: result.Count(table.Destroyed), Held: result.Count(table.Held), Left: result.Count(table.Edited)}
	err = recordEnd(ctx, db, ledger.Event{Kind: ledger.RetractionEnded, About: oplog.Employees(request.Employee), Retraction: &end, Totals: &totals}, err)
	result.Finished = err == nil
	return result, err
}

// prepare makes the preview, or else puts the retraction on record. It gives the
// employee's retractions that are unfinished then.
func (r *Retracted) prepare(ctx context.Context, db *pg.DB, request *RetractRequest) ([]ledger.Entry, error) {
	log, err := operatorlog.Read(ctx, db, operatorlog.Query{Employee: request.Employee})
	if err != nil {
		return nil, err
	}
	var entries []ledger.Entry
	for i := range log.Entries {
		// A retraction is of one id, and the log also has the person's other ids.
		if log.Entries[i].Concerns(log.Rules.Key.Person(request.Employee)) {
			entries = append(entries, log.Entries[i].Entry)
		}
	}
	open := ledger.UnfinishedRetractions(entries)
	match, err := table.Find(ctx, db, pg.Filter{Dates: request.spans, OnBusy: func(day.Date) {}}, request.Employee)
	if r.NearSpellings = match.NearSpellings; err != nil {
		return nil, err
	}
	if request.DryRun {
		for _, order := range open {
			r.Unfinished = append(r.Unfinished, *order.Retraction)
		}
		return open, cmp.Or(r.retractFiles(ctx, db, request), r.retractDays(ctx, db, request))
	}
	if err := verify.RequireHolds(ctx, db); err != nil {
		return nil, err
	}
	order := ledger.Entry{Event: ledger.Event{Kind: ledger.RetractionOrdered, About: oplog.Employees(request.Employee), Retraction: &request.Retraction}}
	head, err := db.Record(ctx, order.Event)
	order.Seq = head.Seq
	return append(open, order), err
}

// retractDays does all that it can: a date that is locked does not keep the others.
func (r *Retracted) retractDays(ctx context.Context, db *pg.DB, request *RetractRequest) error {
	rules, err := db.Rules(ctx)
	dates, unlisted := db.Dates(ctx)
	if err = cmp.Or(err, unlisted); err != nil {
		return err
	}
	retraction := table.Retraction{Employee: request.Employee, GPXOnly: request.GPXOnly}
	for _, date := range slices.DeleteFunc(dates, func(date day.Date) bool { return !request.spans(date) }) {
		var (
			days    []table.RetractedDay
			failure error
		)
		if request.DryRun {
			days, failure = retraction.Preview(ctx, db, rules, date)
		} else {
			days, failure = retraction.Apply(ctx, db, date, dateLockWait)
		}
		if r.Days, err = append(r.Days, days...), cmp.Or(err, failure); errors.Is(failure, pg.ErrBusy) {
			r.LockedDates = append(r.LockedDates, date)
		}
	}
	return err
}

func (r *Retracted) retractFiles(ctx context.Context, db *pg.DB, request *RetractRequest) error {
	unseen, err := inboxes.Each(ctx, db, func(box *inbox.Inbox, _ *pg.Inbox) error {
		return db.WithInboxLock(ctx, func(rules *retention.Rules) error {
			person := rules.Key.Person(request.Employee)
			files, err := box.Retract(rules, inbox.Retraction{
				Person: person, GPXOnly: request.GPXOnly, DryRun: request.DryRun,
				Dates: func(date day.Date) bool {
					return request.spans(date) && !rules.JudgePerson(person, date, rules.Now).Held
				},
			})
			r.Files = append(r.Files, files...)
			return err
		})
	})
	r.InboxesUnseen = len(unseen)
	return err
}
