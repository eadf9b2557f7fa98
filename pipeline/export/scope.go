package export

import (
	"cmp"
	"context"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/inboxes"
	"crumbs/pipeline/operatorlog"
	"crumbs/pipeline/table"
)

// scope is whose days, and which, go into a package.
type scope struct {
	Case
	request *Request
	rules   *retention.Rules
	// caseRules have no holds but the case's. They are nil for one person's package.
	caseRules *retention.Rules

	roster        *pg.Roster // valid only while the scope is being found
	people        []*scopedPerson
	byPerson      map[retention.Person]*scopedPerson
	nearSpellings []string
	rawPaths      []string
	unattributed  int // inbox files that may hold anyone
}

// scopedPerson is one person of a package, before their days are fetched.
type scopedPerson struct {
	Person
	days []day.ID
}

func (s *scopedPerson) ids() []string { return append([]string{s.Employee}, s.OtherIDs...) }

func findScope(ctx context.Context, db *pg.DB, request *Request) (*scope, error) {
	s := &scope{request: request, byPerson: map[retention.Person]*scopedPerson{}, rawPaths: []string{}}
	err := db.Snapshot(ctx, func(view *pg.View) error {
		if s.rules, s.roster = view.Rules, view.Roster(); request.Case != "" {
			return s.findCase(ctx, view)
		}
		return s.findEmployee(ctx, view)
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(s.people, func(a, b *scopedPerson) int { return cmp.Compare(a.Employee, b.Employee) })
	backups, err := db.Backups(ctx)
	for _, subject := range s.people {
		subject.Backups = len(backups)
	}
	return s, cmp.Or(err, s.findPhones(ctx, db), s.findRawFiles(ctx, db))
}

// findPhones finds none for a case, since no hold covers these notes.
func (s *scope) findPhones(ctx context.Context, db *pg.DB) error {
	checks, err := db.PhoneChecks(ctx)
	for _, check := range checks {
		if subject := s.byPerson[check.Owner]; subject != nil && s.caseRules == nil && check.IsLive(s.rules) {
			subject.Phones = append(subject.Phones, Phone{LastWrite: check.LastWrite, Expires: check.ExpiresAt.UTC(), Counts: check.Counts})
		}
	}
	return err
}

func (s *scope) findEmployee(ctx context.Context, view *pg.View) error {
	subject, err := s.subjectOf(ctx, s.request.Employee)
	if err != nil {
		return err
	}
	match, err := table.Find(ctx, view, pg.Filter{}, subject.ids()...)
	for _, row := range match.Days {
		s.addDay(subject, row)
	}
	s.nearSpellings = match.NearSpellings
	// The id may have been typed in another letter case than it is stored in.
	if len(subject.days) > 0 && !slices.ContainsFunc(subject.days, func(id day.ID) bool { return id.Employee == subject.Employee }) {
		if i := slices.IndexFunc(subject.OtherIDs, func(id string) bool { return day.Fold(id) == day.Fold(subject.Employee) }); i >= 0 {
			subject.Employee = subject.OtherIDs[i]
			subject.OtherIDs = slices.Delete(subject.OtherIDs, i, i+1)
		}
	}
	return err
}

func (s *scope) findCase(ctx context.Context, view *pg.View) error {
	holds, err := view.Holds(ctx)
	if err != nil {
		return err
	}
	if s.Holds, err = retention.HoldsOfCase(holds, s.request.Case); err != nil {
		return err
	}
	s.caseRules = new(*s.rules)
	s.caseRules.Holds = slices.DeleteFunc(slices.Clone(s.rules.Holds), func(h retention.Hold) bool { return !s.isOfCase(h.Number) })
	var covered []pg.RowMeta
	isNamed := func(employee string) bool {
		person := s.rules.Key.Person(employee)
		return slices.ContainsFunc(s.caseRules.Holds, func(h retention.Hold) bool { return h.Everyone || h.Person == person })
	}
	err = view.EachRowOf(ctx, pg.Filter{}, isNamed, func(row pg.RowMeta) {
		if s.covers(s.rules.Person(row.ID.Employee), row.ID.Date) {
			covered = append(covered, row)
		}
	})
	for i := 0; err == nil && i < len(covered); i++ {
		var subject *scopedPerson
		if subject, err = s.subjectOf(ctx, covered[i].ID.Employee); err == nil {
			s.addDay(subject, covered[i])
		}
	}
	// Someone who is named in a hold is listed even if nothing is stored.
	for i := 0; err == nil && i < len(s.Holds); i++ {
		if !s.Holds[i].Everyone {
			_, err = s.subjectOf(ctx, s.Holds[i].Employee)
		}
	}
	return err
}

func (s *scope) isOfCase(hold int64) bool {
	return slices.ContainsFunc(s.Holds, func(h retention.NamedHold) bool { return h.Number == hold })
}

func (s *scope) covers(person retention.Person, date day.Date) bool {
	return s.caseRules == nil || s.caseRules.JudgePerson(person, date, s.rules.Now).Held
}

// subjectOf gives the person with this id, and adds them if they are new.
func (s *scope) subjectOf(ctx context.Context, employee string) (*scopedPerson, error) {
	if known := s.byPerson[s.rules.Key.Person(employee)]; known != nil {
		return known, nil
	}
	entry, err := s.roster.Entry(ctx, employee)
	terms, unknown := s.roster.TermsOf(ctx, employee)
	if err = cmp.Or(err, unknown); err != nil {
		return nil, err
	}
	subject := &scopedPerson{Person: Person{Employee: employee, Roster: entry, RetentionDays: terms.RetentionDays, LogDays: s.rules.Policy.LogDays}}
	if entry != nil {
		subject.Employee, subject.OtherIDs = entry.ID, entry.IDs()[1:]
	}
	for _, id := range subject.ids() {
		s.byPerson[s.rules.Key.Person(id)] = subject
	}
	s.people = append(s.people, subject)
	return subject, nil
}

// addDay takes a day that a hold keeps, even if it has expired or was erased. One that only
// awaits its purge is hidden from everyone, so it is just counted.
func (s *scope) addDay(subject *scopedPerson, row pg.RowMeta) {
	if !slices.Contains(subject.ids(), row.ID.Employee) {
		subject.OtherIDs = append(subject.OtherIDs, row.ID.Employee)
	}
	if table.Judge(s.rules, row).MustDestroy() {
		subject.AwaitingPurge++
	} else {
		subject.days = append(subject.days, row.ID)
	}
}

func (s *scope) ids() (all []string) {
	for _, subject := range s.people {
		all = append(all, subject.ids()...)
	}
	return all
}

func (s *scope) days() (n int64) {
	for _, subject := range s.people {
		n += int64(len(subject.days))
	}
	return n
}

// findRawFiles counts an inbox that it cannot read as unseen.
func (s *scope) findRawFiles(ctx context.Context, db *pg.DB) error {
	var unreadable int
	unseen, err := inboxes.Each(ctx, db, func(box *inbox.Inbox, _ *pg.Inbox) error {
		if box.EachUpload(s.rules, s.addRawFile) != nil {
			unreadable++
		}
		return ctx.Err()
	})
	s.RawFiles.InboxesUnseen = len(unseen) + unreadable
	for _, subject := range s.people {
		subject.RawFiles.InboxesUnseen = s.RawFiles.InboxesUnseen
		subject.RawFiles.Unknown += s.unattributed
	}
	return err
}

func (s *scope) addRawFile(file inbox.FileInfo, dates map[retention.Person][]day.Date) {
	in := map[*scopedPerson]bool{}
	for person, dates := range dates {
		if subject := s.byPerson[person]; subject != nil && slices.ContainsFunc(dates, func(date day.Date) bool { return s.covers(person, date) }) {
			in[subject] = true
		}
	}
	if file.MayHoldAnyone {
		s.unattributed++
	}
	for subject := range in {
		files := &subject.RawFiles
		if files.Count++; len(file.Holds) > 0 {
			files.Held++
		} else {
			files.LastExpiry = retention.Later(files.LastExpiry, file.Expires)
		}
		if file.MayHoldAnyone {
			files.Unknown-- // findRawFiles adds it for everyone, and this person is known to be in it
		}
	}
	if len(in) > 0 || slices.ContainsFunc(file.Holds, s.isOfCase) {
		s.RawFiles.Count, s.rawPaths = s.RawFiles.Count+1, append(s.rawPaths, file.Path)
	}
}

// addReadings lists who could see the person's days. It does not use the log's own words,
// which count other people's days. own is the number of this export's entry.
func (s *scope) addReadings(person *Person, subject *scopedPerson, log *operatorlog.Log, own int64) {
	people := s.rules.Key.People(subject.ids())
	person.Readings, person.MayLackReadings = []Reading{}, log.MayLackEntries
	for i := range log.Entries {
		switch entry := &log.Entries[i]; {
		case !entry.Kind.IsReading():
		case entry.State != ledger.LogIntact:
			person.UnknownReadings++
		case slices.ContainsFunc(people, entry.Concerns):
			reading := Reading{At: entry.At.UTC().Truncate(time.Second), By: entry.By, What: readingInWords(entry)}
			if entry.Seq == own {
				reading.What = "Made this package"
			}
			if s.request.WithReasons {
				reading.Reason = entry.Reason
			}
			person.Readings = append(person.Readings, reading)
		}
	}
}

func readingInWords(entry *ledger.LogEntry) string {
	switch {
	case entry.Kind == ledger.Psql:
		return "Opened the database, where everyone's days can be read"
	case entry.Kind == ledger.AccessGranted:
		return "Let a database account read everyone's days"
	case entry.Kind == ledger.BackupAdded:
		return "Set up a backup of everyone's days"
	case entry.Kind == ledger.Restored:
		return "Restored everyone's days from a backup"
	case entry.Kind != ledger.Read:
		return "Ran crumbs " + entry.Command
	case entry.Command == "export":
		return "Result the days to a package"
	case entry.Read != nil && entry.Read.Days == 0:
		return "Looked for days, and found none"
	}
	return "Looked at stored days"
}
