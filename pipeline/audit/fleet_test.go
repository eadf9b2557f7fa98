package audit_test

import (
	"testing"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/outcome"
	"crumbs/model/retention"
	"crumbs/pipeline/audit"
	"crumbs/reports"
)

// at reads "2026-03-01 02:30", in UTC.
func at(text string) time.Time {
	t, err := time.Parse("2006-01-02 15:04", text)
	if err != nil {
		panic(err)
	}
	return t
}

// on reads a date, and gives nil for none.
func on(text string) *day.Date {
	if text == "" {
		return nil
	}
	return new(day.DateOf(at(text+" 00:00"), time.UTC))
}

// database is synthetic evidence in the making. Its counts follow its ledger.
type database struct{ audit.Evidence }

func created(when string) *database {
	d := &database{audit.Evidence{
		Database: ledger.DatabaseID([]byte("synthetic sample")), Policy: retention.Default(),
		Server: retention.ServerInfo{Private: true, MajorVersion: 15},
	}}
	return d.add(at(when), ledger.Event{Kind: ledger.Created, Database: new(d.Database), Policy: new(d.Policy)})
}

func (d *database) add(when time.Time, event ledger.Event) *database {
	record, err := d.Head.Next(when, event)
	if err != nil {
		panic(err)
	}
	d.Head, d.Now = record.Head, when
	d.Ledger = append(d.Ledger, ledger.Entry{Head: d.Head, At: when, Event: event})
	d.Table.Live += event.Rows.Balance()
	d.Table.Seal ^= event.Rows.Seal
	if event.Policy != nil {
		d.Policy = *event.Policy
	}
	return d
}

func (d *database) stored(when string, days int64) *database {
	return d.add(at(when), ledger.Event{Kind: ledger.Write, Rows: ledger.Rows{Stored: days, Seal: at(when).Unix()}})
}

func (d *database) purged(when string) *database {
	return d.add(at(when), ledger.Event{Kind: ledger.Purge, Totals: &ledger.Totals{}})
}

func (d *database) until(now string) *database {
	d.Now = at(now)
	return d
}

func (d *database) report(tb testing.TB, from, to string) *reports.Report {
	tb.Helper()
	r, err := d.build(from, to)
	if err != nil {
		tb.Fatal(err)
	}
	r.Version = "v1.0.0"
	return &r
}

func people(first, n int) (all []retention.Person) {
	for i := first; i < first+n; i++ {
		all = append(all, retention.Person{byte(i), byte(i >> 8)})
	}
	return all
}

// fleet plays nightly runs for a synthetic fleet, from 1 January 2026 on.
type fleet struct {
	nights   int
	batches  int  // a night, besides the one that stores days
	troubled bool // with an outage, holds, erasures and a careless server
}

func (f fleet) play() *database {
	d := created("2026-01-01 01:00")
	first := day.DateOf(d.Now, time.UTC)
	for night := range f.nights {
		today := first + day.Date(night)
		now := today.UTC().Add(2*time.Hour + 30*time.Minute)
		if outage := f.nights * 6 / 10; f.troubled && night >= outage && night < outage+3 {
			continue
		}
		d.purgeExpired(now)
		d.importDate(now.Add(time.Minute), today-1, f.batches)
		sweep := ledger.Event{Kind: ledger.InboxSweep, Totals: &ledger.Totals{}}
		if night >= d.Policy.RetentionDays {
			sweep.Totals.Destroyed, sweep.Delay = 21, &ledger.Delay{Count: 21, TypicalSeconds: 9000, WorstSeconds: 77400}
		}
		d.add(now.Add(2*time.Minute), sweep)
		d.add(now.Add(2*time.Minute), ledger.Event{Kind: ledger.Run, Failed: f.troubled && night%97 == 20})
		if f.troubled {
			d.paperwork(now.Add(8*time.Hour), night)
		}
	}
	d.Now = d.Now.Add(time.Hour)
	d.Table.Points, d.Table.Capped = d.Table.Total()*412, d.Table.Total()/900
	d.Inbox = retention.FileCounts{Standing: retention.Standing{Live: 640}, Failed: 3}
	if f.troubled {
		d.Server = retention.ServerInfo{MajorVersion: 16, ArchivesWAL: true, RecyclesWAL: true, ReplicationSlots: 1}
	}
	return d
}

func (d *database) purgeExpired(now time.Time) {
	rules := &retention.Rules{Now: now, Policy: d.Policy}
	var totals ledger.Totals
	for len(d.Table.Dates) > 0 {
		oldest := d.Table.Dates[0]
		// Most of the fleet is west of UTC, and a few travel.
		expiry := (oldest.Date + day.Date(d.Policy.RetentionDays)).UTC().Add(5 * time.Hour)
		if expiry.After(now) {
			break
		}
		verdicts := make([]retention.State, oldest.Days)
		for i := range verdicts {
			verdicts[i] = retention.State{Expired: true, Due: expiry.Add(time.Duration(min(i, 1+int(oldest.Date)*7%5*2)) * time.Hour)}
		}
		d.add(now, ledger.Event{Kind: ledger.Destruction, Rows: ledger.Rows{Purged: oldest.Days}, Delay: ledger.DelayOf(rules, verdicts)})
		totals.Destroyed += oldest.Days
		d.Table.Dates = d.Table.Dates[1:]
	}
	d.add(now, ledger.Event{Kind: ledger.Purge, Totals: &totals})
}

func (d *database) importDate(now time.Time, date day.Date, batches int) {
	days := 230 + int64(date)*13%29
	if weekday := date.UTC().Weekday(); weekday == time.Saturday || weekday == time.Sunday {
		days /= 4
	}
	d.Table.Dates = append(d.Table.Dates, retention.DateCounts{Date: date, Days: days, People: people(0, retention.MinPeople)})
	d.add(now, ledger.Event{Kind: ledger.Write, Rows: ledger.Rows{Stored: days, Seal: int64(date)}})
	for range batches {
		d.add(now, ledger.Event{Kind: ledger.Write, Rows: ledger.Rows{Merged: 1}})
	}
	var tally outcome.Tally
	tally.Files[outcome.Imported] = days
	tally.Documents[outcome.Stored], tally.Documents[outcome.Unchanged] = days, days*3
	tally.Points[outcome.Stored], tally.Points[outcome.BelowThreshold] = days*412, days*977
	if date%11 == 0 {
		tally.Files[outcome.Damaged], tally.Repairs[outcome.MissingExpiry] = 1, 2
	}
	d.add(now, ledger.Event{Kind: ledger.Import, Tally: &tally})
}

func (d *database) paperwork(now time.Time, night int) {
	hold := &ledger.Hold{Number: int64(night/25 + 1), Everyone: night/25 == 1}
	switch {
	case night%25 == 3:
		d.add(now, ledger.Event{Kind: ledger.HoldPlaced, Hold: hold})
	case night%25 == 12 && hold.Number != 3:
		d.add(now, ledger.Event{Kind: ledger.HoldReleased, Hold: hold})
	case night%20 == 9:
		d.Table.Dates[0].Days--
		d.add(now, ledger.Event{Kind: ledger.Destruction, Rows: ledger.Rows{Erased: 1}})
		d.add(now, ledger.Event{Kind: ledger.ErasureOrdered, Erasure: int64(night)})
		d.Receipts = append(d.Receipts, ledger.Receipt{Entry: d.Ledger[len(d.Ledger)-1], People: people(night, 1)})
		table := d.Copies[retention.Table]
		table.Note(people(night, 1)[0], retention.Remains{Held: int64(night % 3 / 2)})
		d.Copies = retention.Copies{retention.Table: table}
	case night%30 == 7:
		d.add(now, ledger.Event{Kind: ledger.Read, Read: &ledger.Access{Days: 7, All: night%60 == 7}})
	case night == 15:
		policy := d.Policy
		policy.GraceSeconds += 60 * 60
		d.add(now, ledger.Event{Kind: ledger.PolicyChanged, Policy: &policy})
	}
}

// build keeps of the ledger only what a report does.
func (d *database) build(from, to string) (reports.Report, error) {
	var outline ledger.Outline
	replay, evidence := audit.NewReplay(d.Now, on(from), on(to)), d.Evidence
	for i := range d.Ledger {
		outline.Add(&d.Ledger[i])
		replay.Follow(&d.Ledger[i])
	}
	evidence.Ledger = outline.Notable
	return audit.Build(evidence, replay)
}
