package ingest

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"crumbs/importers/source"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

// readTrail submits nothing until the whole file is read, since its points may
// come in any order and its owner may be in doubt.
func (r *reader) readTrail(ctx context.Context, j *job, entry source.Entry) error {
	var (
		dropped outcome.Counts
		used    []bool // by track
	)
	defer r.trail.Reset()
	defer j.update(func(result *Result) { result.Points.Add(&dropped) })
	file, err := entry.Format.ReadTrail(entry.Reader, func(fix day.Fix) {
		if why := r.settings.Unusable(fix); why != outcome.None {
			dropped[why]++
			return
		}
		for len(used) <= fix.Track {
			used = append(used, false)
		}
		used[fix.Track] = true
		r.trail.Add(fix)
	})
	var owners []string
	switch {
	case err != nil:
	case r.trail.Len() == 0:
		err = noUsableFix(&dropped, file.CutShort)
	default:
		owners, err = r.owners(entry, file.Tracks, used)
	}
	if fault := (*outcome.Fault)(nil); errors.As(err, &fault) {
		dropped[outcome.InRejectedInput] += int64(r.trail.Len())
	}
	if err != nil {
		return err
	}
	err = r.settings.Replay(&r.trail, owners, func(part *day.Part, leftOut *outcome.Counts) error {
		dropped.Add(leftOut)
		j.noteDay(part.ID)
		return r.submit(ctx, item{part: part, job: j, file: entry.Name})
	})
	if err == nil && file.CutShort {
		return errCutShort
	}
	return err
}

func noUsableFix(dropped *outcome.Counts, cutShort bool) *outcome.Fault {
	fault := &outcome.Fault{
		Reason: outcome.NoUsableFix, Cause: "the file has no track point",
		Fix: "export a recorded track with times, not a planned route or waypoints",
	}
	var reasons []string
	for reason := range dropped.All() {
		reasons = append(reasons, reason.Label())
	}
	switch {
	case len(reasons) > 0:
		fault.Cause = fmt.Sprintf("no track point is usable (%s)", strings.Join(reasons, "; "))
		if dropped[outcome.NoTime] == 0 {
			fault.Fix = "check the clock and the GPS reception of the device that recorded it"
		}
	case cutShort:
		fault.Cause, fault.Fix = "the file ends before its first track point", "export or copy it again"
	}
	return fault
}
