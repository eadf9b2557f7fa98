package ingest

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"crumbs/importers/source"
	"crumbs/model/day"
	"crumbs/model/outcome"
	"crumbs/model/redact"
	"crumbs/model/retention"
)

// MaxProblems bounds the list of problems. The tally counts them all.
const MaxProblems = 20_000

// Summary is what became of some input.
type Summary struct {
	outcome.Tally
	// ExpiredDays spans the days that were not stored because they had expired.
	ExpiredDays *Span     `json:"expiredDays,omitempty"`
	Problems    []Problem `json:"problems,omitempty"`
	// Held are all the days in the input, stored or not, if it is watched.
	Held retention.SourceDays `json:"held,omitempty"`
}

// Span is a range of dates, both included.
type Span struct {
	From day.Date `json:"from"`
	To   day.Date `json:"to"`
}

// Problem names a file or document that was rejected or cut short.
type Problem struct {
	File     string         `json:"file"`
	Line     int            `json:"line,omitempty"`
	Document string         `json:"document,omitempty"`
	Reason   outcome.Reason `json:"reason"`
	Cause    string         `json:"cause"`
	Fix      string         `json:"fix"`
}

// Place names the file, and the line and document where they are known.
func (p Problem) Place() string {
	place := p.File
	if p.Line > 0 {
		place += ", line " + strconv.Itoa(p.Line)
	}
	if p.Document != "" {
		place += ", " + p.Document
	}
	return place
}

// Result is what became of one input.
type Result struct {
	Input source.Input
	Summary
	// Days are those that the input holds, stored or not, as far as it could be
	// read. One may be listed more than once.
	Days []day.ID
	// ErasedDays are those of them that an erasure bars.
	ErasedDays []day.ID
	// HasGPX says that some of them come from a GPX file.
	HasGPX bool
	// FirstExpiry is when the first of them expires, zero if none could be read.
	FirstExpiry time.Time
}

// Add adds other to s.
func (s *Summary) Add(other *Summary) {
	s.Tally.Add(&other.Tally)
	s.Held.Add(other.Held)
	if other.ExpiredDays != nil {
		s.noteExpired(other.ExpiredDays.From)
		s.noteExpired(other.ExpiredDays.To)
	}
	s.Problems = append(s.Problems, other.Problems[:min(len(other.Problems), MaxProblems-len(s.Problems))]...)
}

// Sort puts the problems in the order of their files, whichever was read first.
func (s *Summary) Sort() {
	slices.SortStableFunc(s.Problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Document, b.Document))
	})
}

// FoundNothing reports whether every file was passed over.
func (s *Summary) FoundNothing() bool { return s.Files.Total() == s.Files[outcome.NotOurs] }

// countFile takes a nil fault for a file with nothing to report.
func (s *Summary) countFile(name string, why outcome.Reason, fault *outcome.Fault) {
	s.Files[why]++
	if fault != nil && len(s.Problems) < MaxProblems {
		s.Problems = append(s.Problems, NewProblem(name, fault))
	}
}

func (s *Summary) noteExpired(date day.Date) {
	if s.ExpiredDays == nil {
		s.ExpiredDays = &Span{date, date}
	}
	s.ExpiredDays.From, s.ExpiredDays.To = min(s.ExpiredDays.From, date), max(s.ExpiredDays.To, date)
}

// NewProblem words a fault for the operator.
func NewProblem(file string, fault *outcome.Fault) Problem {
	return Problem{File: redact.Printable(file), Reason: fault.Reason, Cause: fault.Cause, Fix: fault.Fix}
}
