package ingest

import (
	"cmp"
	"context"
	"time"

	"crumbs/importers"
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/redact"
	"crumbs/model/retention"
)

// Phones keep a day for a while after it expires, and those are read so that a
// night's summary counts their points. Older ones are a backfill's bulk.
const unreadAfterDays = 7

// documentSink takes the device documents of one file.
type documentSink struct {
	ctx  context.Context
	run  *run
	job  *job
	file string

	tracking int // documents that are ours
}

// memo is what it takes to remember a document once it is stored.
type memo struct {
	token   retention.Token
	reading *outcome.Tally // nil if it needed no repair
}

var _ importers.SkippingSink = (*documentSink)(nil)

func (s *documentSink) WantsID(text string) bool {
	id, ok := day.ParseID(text)
	if !ok || day.CheckEmployee(id.Employee) != nil {
		return true
	}
	s.job.noteDay(id)
	expiry := id.Date.LatestExpiry(s.run.settings.RetentionDays)
	if time.Unix(expiry, 0).AddDate(0, 0, unreadAfterDays).After(s.run.rules.Now) {
		return true
	}
	verdict := s.run.rules.Judge(id, time.Unix(expiry, 0))
	switch {
	case verdict.Erased:
		s.job.refuse(outcome.Erased, id.Date, 0, expiry)
	case verdict.Held:
		return true
	default:
		s.job.refuse(outcome.Expired, id.Date, 0, expiry)
	}
	return false
}

func (s *documentSink) WantsBodies(bodies []importers.Fingerprint) ([]bool, error) {
	tokens := make([]retention.Token, len(bodies))
	for i, body := range bodies {
		tokens[i] = s.run.memory.documentToken(body)
	}
	known, err := s.run.store.Recall(s.ctx, tokens)
	wanted := make([]bool, len(bodies))
	for i, token := range tokens {
		summary, ok := recalled(known, token)
		if wanted[i] = !ok; ok {
			s.job.noteExpiry(known[token].ValidUntil, true)
			s.job.update(func(result *Result) { result.Add(&summary) })
		}
	}
	return wanted, err
}

func (s *documentSink) Fingerprinted(at importers.Place, doc *day.Export, body importers.Fingerprint) error {
	return s.take(at, doc, &memo{token: s.run.memory.documentToken(body)})
}

func (s *documentSink) Document(at importers.Place, doc *day.Export) error {
	return s.take(at, doc, nil)
}

func (s *documentSink) take(at importers.Place, doc *day.Export, memo *memo) error {
	reading, err := s.run.settings.FromDevice(doc)
	if err != nil {
		return err
	}
	s.job.update(func(result *Result) { result.Tally.Add(&reading.Tally) })
	if reading.ID != (day.ID{}) {
		s.job.noteDay(reading.ID)
		at.ID = cmp.Or(at.ID, reading.ID.String())
	}
	switch {
	case reading.Fault != nil:
		s.Reject(at, reading.Fault)
	case reading.Part == nil:
		s.PassOver(reading.PassedOver)
	default:
		s.tracking++
		if memo != nil && reading.Tally.Repairs.Total() > 0 {
			memo.reading = new(reading.Tally)
		}
		return s.run.submit(s.ctx, item{part: reading.Part, job: s.job, file: s.file, memo: memo})
	}
	return s.ctx.Err()
}

func (s *documentSink) PassOver(why outcome.Reason) {
	if why != outcome.NotTracking {
		s.tracking++
	}
	s.job.update(func(result *Result) { result.Documents[why]++ })
}

func (s *documentSink) Reject(at importers.Place, fault *outcome.Fault) {
	s.tracking++
	problem := NewProblem(s.file, fault)
	problem.Line = at.Line
	// Any other id may be anything, such as an email address.
	if id, ok := day.ParseID(at.ID); ok && day.CheckEmployee(id.Employee) == nil {
		problem.Document = redact.Printable(at.ID)
	}
	s.job.rejectDocument(problem)
}
