package ingest

import (
	"context"
	"errors"
	"io"

	"crumbs/importers/source"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

var errCutShort = &outcome.Fault{
	Reason: outcome.CutShort, Cause: "the file ends before its content does; what was whole was imported",
	Fix: "export or copy it again, and import that to add the rest",
}

// reader turns inputs into parts, one at a time.
type reader struct {
	*run
	trail day.Trail
}

func (r *reader) readShares(ctx context.Context, shares <-chan share) error {
	for s := range shares {
		err := source.Each(ctx, s.input, &r.space, r.Progress, func(entry source.Entry) error { return r.readEntry(ctx, s.job, entry) })
		if err == nil {
			err = r.release(ctx, s.job)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// readEntry gives one file its outcome.
func (r *reader) readEntry(ctx context.Context, j *job, entry source.Entry) error {
	sink := &documentSink{ctx: ctx, run: r.run, job: j, file: entry.Name}
	var err error
	switch {
	case entry.Fault != nil:
		err = entry.Fault
	case entry.Format == nil:
	case entry.Format.ReadTrail != nil:
		err = r.readTrail(ctx, j, entry)
	default:
		err = entry.Format.ReadDocuments(ctx, entry, sink)
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	var fault *outcome.Fault
	if err != nil && !errors.As(err, &fault) {
		return err
	}
	why, fault := outcomeOf(entry, fault, sink.tracking > 0)
	j.update(func(result *Result) { result.countFile(entry.Name, why, fault) })
	return nil
}

// outcomeOf judges a file by the fault that reading it gave, which may be nil, and by whether
// it held a tracking document. It also gives the fault to report, if any.
func outcomeOf(entry source.Entry, fault *outcome.Fault, hadDocuments bool) (outcome.Reason, *outcome.Fault) {
	switch {
	case entry.Format == nil && fault == nil:
		return outcome.NotOurs, nil
	case entry.Format == nil:
		return fault.Reason, fault
	}
	otherContent := fault == nil && entry.Format.Generic && !hadDocuments
	wrongFormat := fault != nil && fault.Reason == outcome.WrongFormat
	switch {
	case entry.Otherwise != nil && (otherContent || wrongFormat && !hadDocuments):
		return entry.Otherwise.Reason, entry.Otherwise
	case otherContent:
		return outcome.NotOurs, nil
	case wrongFormat && entry.Fault == nil && entry.Found && !entry.Claimed:
		// It began like one of our formats, but neither its name nor the user said that it was.
		return outcome.NotOurs, nil
	case fault != nil:
		return fault.Reason, fault
	}
	return outcome.Imported, nil
}
