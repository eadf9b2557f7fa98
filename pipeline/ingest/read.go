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
	why := outcome.Imported
	switch {
	case entry.Otherwise != nil && entry.Format != nil && sink.tracking == 0 &&
		(fault == nil && entry.Format.Generic || fault != nil && fault.Reason == outcome.WrongFormat):
		why, fault = entry.Otherwise.Reason, entry.Otherwise
	case entry.Fault == nil && entry.Format == nil,
		// It began like one of our formats, but nothing said that it was.
		fault != nil && fault.Reason == outcome.WrongFormat && entry.Fault == nil && !entry.Claimed && entry.Found,
		fault == nil && entry.Format.Generic && sink.tracking == 0:
		why, fault = outcome.NotOurs, nil
	case fault != nil:
		why = fault.Reason
	}
	j.update(func(result *Result) {
		result.Files[why]++
		if fault != nil && len(result.Problems) < MaxProblems {
			result.Problems = append(result.Problems, NewProblem(entry.Name, fault))
		}
	})
	return nil
}
