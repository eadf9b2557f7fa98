package ingest

import (
	"cmp"
	"context"
	"errors"
	"time"

	"crumbs/importers"
	"crumbs/importers/jsondoc"
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/redact"
	"crumbs/model/retention"
)

// A document that expired within this many days is still decoded, so that the
// summary counts its points. An older one is refused by its id, which is far quicker.
const unreadAfterDays = 7

// documentSink takes the device documents of one file.
type documentSink struct {
	ctx  context.Context
	run  *run
	job  *job
	file string

	tracking int // documents that are ours
}

var _ jsondoc.FeedSink = (*documentSink)(nil)

func (s *documentSink) WantsID(text string) bool {
	id, ok := trackingID(text)
	if !ok || s.namesAnother(id) {
		return true
	}
	s.job.noteDay(id)
	expiry := s.run.rules.LatestExpiry(id.Date).Unix()
	if time.Unix(expiry, 0).AddDate(0, 0, unreadAfterDays).After(s.run.rules.Now) {
		return true
	}
	verdict := s.run.rules.Judge(id, time.Unix(expiry, 0))
	switch {
	case verdict.Erased:
		s.job.refuse(outcome.Erased, id, 0, expiry)
	case verdict.Held:
		return true
	default:
		s.job.refuse(outcome.Expired, id, 0, expiry)
	}
	return false
}

func (s *documentSink) WantsBodies(bodies []importers.Fingerprint) ([]bool, error) {
	tokens := make([]retention.Token, len(bodies))
	for i, body := range bodies {
		tokens[i] = s.run.cache.documentToken(body)
	}
	known, err := s.run.store.Recall(s.ctx, tokens)
	if err != nil {
		return nil, err
	}
	wanted := make([]bool, len(bodies))
	for i, token := range tokens {
		summary := cachedSummary(known, token)
		if wanted[i] = summary == nil; summary != nil {
			s.job.noteExpiry(known[token].ValidUntil, true)
			s.job.update(func(result *Result) { result.Add(summary) })
		}
	}
	return wanted, nil
}

func (s *documentSink) Fingerprinted(at importers.Place, doc *day.Export, body importers.Fingerprint) error {
	return s.take(at, doc, new(s.run.cache.documentToken(body)))
}

func (s *documentSink) Document(at importers.Place, doc *day.Export) error {
	return s.take(at, doc, nil)
}

func (s *documentSink) take(at importers.Place, doc *day.Export, token *retention.Token) error {
	checked, err := s.run.settings.FromDevice(doc)
	if err != nil {
		return err
	}
	if checked.Part != nil && s.namesAnother(checked.ID) {
		checked.Fault = errOtherEmployee
	} else if checked.Part != nil {
		if err := s.run.admitPhone(s.ctx, checked.ID.Employee); err != nil && !errors.As(err, &checked.Fault) {
			return err
		}
	}
	if checked.Part != nil && checked.Fault != nil {
		checked.Tally.Points[outcome.InRejectedInput] += int64(checked.Part.Len())
	}
	s.job.update(func(result *Result) { result.Tally.Add(&checked.Tally) })
	if checked.ID != (day.ID{}) {
		s.job.noteDay(checked.ID)
		at.ID = cmp.Or(at.ID, checked.ID.String())
	}
	switch {
	case checked.Fault != nil:
		s.reject(at, checked.Fault)
	case checked.Part == nil:
		s.PassOver(checked.PassedOver)
	case checked.Emptied != outcome.None:
		s.PassOver(checked.Emptied)
	default:
		s.tracking++
		it := item{part: checked.Part, job: s.job, file: s.file, token: token}
		if token != nil && checked.Tally != (outcome.Tally{}) {
			it.reading = new(checked.Tally)
		}
		s.run.foresee(it.part)
		return s.run.submit(s.ctx, it)
	}
	return s.ctx.Err()
}

func (s *documentSink) namesAnother(id day.ID) bool {
	return s.run.Employee != "" && day.Fold(id.Employee) != day.Fold(s.run.Employee)
}

func (s *documentSink) PassOver(why outcome.Reason) {
	if why != outcome.NotTracking {
		s.tracking++
	}
	s.job.update(func(result *Result) { result.Documents[why]++ })
}

// SawFeed makes a feed without documents an import of nothing, as on a quiet
// night, and not a file of another kind.
func (s *documentSink) SawFeed() { s.tracking++ }

// Reject notes whose day it was where the id could still be read, so that an
// erasure reaches the file.
func (s *documentSink) Reject(at importers.Place, fault *outcome.Fault) {
	if id, ok := trackingID(at.ID); ok {
		s.job.noteDay(id)
	}
	s.reject(at, fault)
}

func (s *documentSink) reject(at importers.Place, fault *outcome.Fault) {
	s.tracking++
	problem := NewProblem(s.file, fault)
	problem.Line = at.Line
	// Any other id may be anything, such as an email address.
	if _, ok := trackingID(at.ID); ok {
		problem.Document = redact.Printable(at.ID)
	}
	s.job.rejectDocument(problem)
}

func trackingID(text string) (day.ID, bool) {
	id, ok := day.ParseID(text)
	return id, ok && day.CheckEmployee(id.Employee) == nil
}
