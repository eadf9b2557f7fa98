package inbox

import (
	"cmp"
	"context"
	"iter"
	"path/filepath"
	"slices"
	"time"

	"crumbs/importers/roster"
	"crumbs/importers/source"
	"crumbs/model/outcome"
	"crumbs/model/retention"
	"crumbs/pipeline/ingest"
)

const (
	// DefaultSettle is how long an upload must have been still before it is read.
	DefaultSettle = 10 * time.Second
	// A run waits this long at most for what was uploaded just before it.
	maxSettleWait = DefaultSettle
	// After this long, a temporary name is no sign of an upload in progress.
	abandonedAfter = 24 * time.Hour
)

var (
	faultIrregular = &outcome.Fault{
		Reason: outcome.Unreadable, Cause: "it is or holds a link, pipe or device, which an inbox does not read", Fix: "upload the file itself",
	}
	faultAbandoned = &outcome.Fault{
		Reason: outcome.Unreadable, Cause: "it has had a temporary or hidden name for over a day", Fix: "upload it again, or rename it if it is whole",
	}
)

// Choice says which files a run reads.
type Choice struct {
	Settle time.Duration
	Retry  bool // those in failed/ too
}

// Intake is the files of one run, from the inbox to done/ or failed/.
type Intake struct {
	// Refused accounts for the files that fail without being read.
	Refused ingest.Summary

	box      *Box
	key      retention.Key
	readings []*reading
	inputs   []source.Input
	byInput  map[string]*reading
	waiting  int64
	// arrivals says when failed uploads first came, by their content.
	arrivals map[hash]time.Time
}

// reading follows one upload through an import.
type reading struct {
	*upload
	unread   int // inputs
	failed   bool
	partial  bool // some file of it could not be read to its end
	problems []ingest.Problem
}

// Take chooses the files to import: those that have finished arriving, and any
// that were written to after they were moved.
func (b *Box) Take(ctx context.Context, rules *retention.Rules, choice Choice) (*Intake, error) {
	in := &Intake{box: b, key: rules.Key, byInput: map[string]*reading{}, arrivals: map[hash]time.Time{}}
	uploads, err := in.candidates(rules, choice.Retry)
	if err != nil {
		return nil, failure("read", err)
	}
	var wait time.Duration
	for _, u := range uploads {
		if left := choice.Settle - time.Since(u.changed); left <= maxSettleWait && !u.incomplete {
			wait = max(wait, left)
		}
	}
	select {
	case <-time.After(wait):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for _, u := range uploads {
		still, temporary := max(0, time.Since(u.changed)), u.hasTemporaryName()
		switch {
		case still < choice.Settle, (temporary || u.incomplete) && still < abandonedAfter, !b.isUnchanged(u):
			in.waiting++
		case temporary:
			in.refuse(u, faultAbandoned)
		case u.irregular:
			in.refuse(u, faultIrregular)
		default:
			in.accept(u)
		}
	}
	return in, nil
}

func (in *Intake) candidates(rules *retention.Rules, retry bool) (uploads []*upload, err error) {
	shelves, err := in.box.shelves()
	for _, listed := range shelves {
		s := new(*listed)
		err = cmp.Or(err, in.box.load(s, rules))
		for _, r := range s.records {
			if first, seen := in.arrivals[r.Content]; r.Content != (hash{}) && (!seen || r.Arrived.Before(first)) {
				in.arrivals[r.Content] = r.Arrived
			}
		}
		for _, u := range s.uploads {
			if s.isWaiting() || s.isFailed() && retry || s.isBatch() && u.stamp != u.record.Stamp {
				if !s.isWaiting() {
					// The halves of an upload whose move was cut off share one.
					u.record = new(*u.record)
					u.record.Days = slices.Clone(u.record.Days)
				}
				uploads = append(uploads, u)
			}
		}
		*s = shelf{dir: s.dir} // the uploads keep it in memory
	}
	return uploads, err
}

func (in *Intake) refuse(u *upload, fault *outcome.Fault) {
	problems := []ingest.Problem{ingest.NewProblem(filepath.Join(in.box.Path, u.shelf.dir, u.name()), fault)}
	in.Refused.Files[fault.Reason]++
	in.Refused.Add(&ingest.Summary{Problems: problems})
	in.readings = append(in.readings, &reading{upload: u, failed: true, partial: true, problems: problems})
}

func (in *Intake) accept(u *upload) {
	r := &reading{upload: u}
	var paths []string
	for _, name := range u.names {
		paths = append(paths, filepath.Join(in.box.Path, u.folder(), name))
	}
	folder, subfolder := foldersOf(u.name())
	for input := range source.Walk(paths) {
		input.Folder, input.Below, input.Inside = folder, true, roster.Inside{Subfolder: subfolder, OnDisk: subfolder != ""}
		in.inputs, in.byInput[input.Path] = append(in.inputs, input), r
		r.unread++
	}
	in.readings = append(in.readings, r)
}

// IsEmpty reports whether there is nothing to import or refuse.
func (in *Intake) IsEmpty() bool { return len(in.readings) == 0 }

// Inputs are what to import.
func (in *Intake) Inputs() iter.Seq[source.Input] { return slices.Values(in.inputs) }

// Finished is for ingest.Options.
func (in *Intake) Finished(result ingest.Result) error {
	r := in.byInput[result.Input.Path]
	r.unread--
	r.failed = r.failed || result.NeedsAttention()
	r.partial = r.partial || result.Files.Rejected()+result.Files[outcome.CutShort] > 0
	r.problems = append(r.problems, result.Problems[:min(len(result.Problems), problemsNoted)]...)
	r.record.learn(&result, &in.key)
	return nil
}
