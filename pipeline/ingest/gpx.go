package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"crumbs/importers/gpx"
	"crumbs/importers/source"
	"crumbs/model/day"
	"crumbs/model/outcome"
)

var (
	errDamaged = &outcome.Fault{
		Reason: outcome.Damaged, Cause: "part of the file is garbled or missing; the points that are whole were imported",
		Fix: "export or copy it again, and import that to add the rest",
	}
	errDamagedTracks = &outcome.Fault{
		Reason: outcome.Damaged,
		Cause:  "part of the file is garbled or missing, so the points that follow it may be another device's; only those with a known owner were imported",
		Fix:    errDamaged.Fix,
	}
)

// readTrail submits nothing until the whole file is read, since its points may
// come in any order and its owner may be in doubt.
func (r *reader) readTrail(ctx context.Context, j *job, entry source.Entry) error {
	var dropped outcome.Counts
	defer r.trail.Reset()
	defer j.update(func(result *Result) { result.Points.Add(&dropped) })
	file, err := entry.Format.ReadTrail(entry.Reader, func(fix *day.Fix) {
		if why := r.settings.Unusable(fix); why != outcome.None {
			dropped[why]++
		} else {
			r.trail.Add(fix)
		}
	})
	usable := r.trail.FixesPerTrack()
	var owners []string
	switch {
	case err != nil:
	case r.trail.Len() == 0:
		err = noUsableFix(&dropped, file)
	default:
		owners, err = r.ownersDespiteDamage(ctx, entry, file.Tracks, usable)
	}
	if r.Watched && lacksOwner(err) && damageOf(file) == nil {
		if err = r.settleUnowned(j, entry, len(usable), err, &dropped); err == nil {
			return nil
		}
	}
	if _, isFault := errors.AsType[*outcome.Fault](err); isFault {
		dropped[outcome.InRejectedInput] += int64(r.trail.Len())
	}
	if err != nil {
		return err
	}
	verdict, read := damageOf(file), &trailFile{job: j, name: entry.Name, owners: owners, counted: outcome.Imported}
	for track, fixes := range usable {
		if fixes > 0 && owners[track] == "" {
			dropped[outcome.InRejectedInput] += fixes
			verdict = errDamagedTracks
		}
	}
	err = r.settings.Replay(&r.trail, owners, func(part *day.Part, leftOut *outcome.Counts) error {
		dropped.Add(leftOut)
		if part.Len() == 0 {
			j.noteDay(part.ID)
			j.update(func(result *Result) {
				result.HasGPX = true
				result.Documents[leftOut.FirstKeptOut()]++
			})
			return nil
		}
		if fault := r.checkClock(part); fault != nil {
			dropped[outcome.InRejectedInput] += int64(part.Len())
			verdict = fault
			return nil
		}
		j.noteDay(part.ID)
		j.update(func(result *Result) { result.HasGPX = true })
		r.foresee(part)
		read.items = append(read.items, item{part: part, job: j, file: entry.Name})
		return nil
	})
	if err != nil {
		return err
	}
	if verdict != nil {
		read.counted = verdict.Reason
	}
	r.waiting.add(read)
	if err = r.submitWaiting(ctx, waitingLimit); err == nil && verdict != nil {
		return verdict
	}
	return err
}

func damageOf(file gpx.File) *outcome.Fault {
	switch {
	case file.Damaged:
		return errDamaged
	case file.CutShort:
		return errCutShort
	}
	return nil
}

// ownersDespiteDamage gives no owner to a track whose start was lost to damage,
// if the file can only be filed without such tracks.
func (r *run) ownersDespiteDamage(ctx context.Context, entry source.Entry, tracks []gpx.Track, usable []int64) ([]string, error) {
	all, intact := make([]bool, len(usable)), make([]bool, len(usable))
	for track, fixes := range usable {
		all[track], intact[track] = fixes > 0, fixes > 0 && !tracks[track].AfterDamage
	}
	owners, err := r.owners(ctx, entry, tracks, all)
	if err != nil && !slices.Equal(all, intact) && slices.Contains(intact, true) {
		return r.owners(ctx, entry, tracks, intact)
	}
	return owners, err
}

// checkClock refuses a day that a GPS receiver has dated 1,024 weeks early, as
// "already expired" would hide that a recent trail is being lost. A hold that
// covers the day shows that it really is that old.
func (r *run) checkClock(part *day.Part) *outcome.Fault {
	if !r.settings.LooksRolledOver(part.ID.Date) || !r.rules.Judge(part.ID, time.Unix(part.ExpiresAt, 0)).MustDestroy() {
		return nil
	}
	return &outcome.Fault{
		Reason: outcome.WrongClock,
		Cause: fmt.Sprintf("the device's clock looks 1,024 weeks behind (a GPS week rollover): points dated %s are likely from %s, and were not imported",
			part.ID.Date, part.ID.Date+day.RolloverDays),
		Fix: "update the device, and correct the file with gpsbabel -i gpx -f FILE -x track,move=+7168d -o gpx -F FIXED.gpx; " +
			"if the trail really is that old, add a hold that covers its days",
	}
}

func noUsableFix(dropped *outcome.Counts, file gpx.File) *outcome.Fault {
	fault := &outcome.Fault{
		Reason: outcome.NoUsableFix, Cause: "the file has no track point",
		Fix: "export a recorded track with times, not a planned route or waypoints",
	}
	var reasons []string
	for reason := range dropped.All() {
		reasons = append(reasons, reason.Label())
	}
	switch {
	case file.Damaged:
		fault.Reason, fault.Cause, fault.Fix = outcome.Damaged, "the file is garbled, and has no whole track point", "export or copy it again"
	case len(reasons) > 0:
		fault.Cause = fmt.Sprintf("no track point is usable (%s)", strings.Join(reasons, "; "))
		if dropped[outcome.NoTime] == 0 {
			fault.Fix = "check the clock and the GPS reception of the device that recorded it"
		}
	case file.TimedWaypoints > 0:
		fault.Cause += ", but " + english.Plural(file.TimedWaypoints, "timed waypoint", "")
		fault.Fix = "if they are a trail, make a track of them with gpsbabel -i gpx -f FILE -x transform,trk=wpt,del -o gpx -F TRACK.gpx"
	case file.CutShort:
		fault.Cause, fault.Fix = "the file ends before its first track point", "export or copy it again"
	}
	return fault
}
