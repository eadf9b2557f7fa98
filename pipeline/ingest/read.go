package ingest

import (
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"crumbs/importers/cblite"
	"crumbs/importers/jsondoc"
	"crumbs/importers/source"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

var errCutShort = &outcome.Fault{
	Reason: outcome.CutShort, Cause: "the file ends before its content does; what was whole was imported",
	Fix: "export or copy it again, and import that to add the rest",
}

// reader is one goroutine that turns inputs into parts.
type reader struct {
	*run
	trail day.Trail
}

func (r *run) readJobs(ctx context.Context, jobs <-chan *job) error {
	rd := &reader{run: r}
	for j := range jobs {
		err := source.Each(ctx, j.result.Input, &r.space, r.Progress, func(entry source.Entry) error {
			return rd.readEntry(ctx, j, entry)
		})
		if err == nil {
			err = r.release(ctx, j)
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
	err := r.decode(ctx, sink, entry)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		err = errCutShort
	}
	var fault *outcome.Fault
	if err != nil && !errors.As(err, &fault) {
		return err
	}
	fate := outcome.Imported
	switch {
	case entry.Fault == nil && entry.Format == source.NotOurs,
		// It began like one of our formats, but nothing said that it was.
		fault != nil && fault.Reason == outcome.WrongFormat && entry.Fault == nil && !entry.Claimed && j.result.Input.Below,
		fault == nil && entry.Format == source.JSON && sink.tracking == 0:
		fate, fault = outcome.NotOurs, nil
	case fault != nil:
		fate = fault.Reason
	}
	j.update(func(result *Result) {
		result.Files[fate]++
		if fault != nil && len(result.Problems) < MaxProblems {
			result.Problems = append(result.Problems, NewProblem(entry.Name, fault))
		}
	})
	return nil
}

func (r *reader) decode(ctx context.Context, sink *documentSink, entry source.Entry) error {
	if entry.Fault != nil {
		return entry.Fault
	}
	switch entry.Format {
	case source.GPX:
		return r.readGPX(ctx, sink.job, entry)
	case source.JSON:
		return jsondoc.Read(entry.Reader, strings.TrimSuffix(entry.Base, path.Ext(entry.Base)), sink)
	case source.Phone:
		return cblite.Read(ctx, entry.SQLitePath, &r.space, sink)
	}
	return nil
}
