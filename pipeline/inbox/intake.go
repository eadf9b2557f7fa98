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

	inbox    *Inbox
	key      retention.Key
	attempts []*attempt
	inputs   []source.Input
	byInput  map[string]*attempt
	waiting  int64
	// arrivals says when failed uploads first came, by their content.
	arrivals map[hash]time.Time
}

// attempt follows one upload through an import.
type attempt struct {
	*upload
	unread   int // inputs
	failed   bool
	partial  bool // some file of it could not be read to its end
	problems []ingest.Problem
}

// Take chooses the files to import: those that have finished arriving, and any
// that were written to after they were moved.
func (ib *Inbox) Take(ctx context.Context, rules *retention.Rules, choice Choice) (*Intake, error) {
	in := &Intake{inbox: ib, key: rules.Key, byInput: map[string]*attempt{}, arrivals: map[hash]time.Time{}}
	uploads, err := in.candidates(rules, choice.Retry)
	if err != nil {
		return nil, stepError("read", err)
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
		case still < choice.Settle, (temporary || u.incomplete) && still < abandonedAfter, !ib.isUnchanged(u):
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
	sections, err := in.inbox.sections()
	for _, listed := range sections {
		s := new(*listed)
		err = cmp.Or(err, in.inbox.load(s, rules))
		for _, r := range s.records {
			if first, seen := in.arrivals[r.Content]; r.Content != (hash{}) && (!seen || r.Arrived.Before(first)) {
				in.arrivals[r.Content] = r.Arrived
			}
		}
		for _, u := range s.uploads {
			if s.isWaiting() || s.isFailed() && retry || s.isBatch() && u.stamp != u.record.Stamp {
				if !s.isWaiting() {
					// Copy the record: both halves of a half-moved upload point to it.
					u.record = new(*u.record)
					u.record.Days = slices.Clone(u.record.Days)
				}
				uploads = append(uploads, u)
			}
		}
		*s = section{dir: s.dir} // free the rest, since each upload points to its section
	}
	return uploads, err
}

func (in *Intake) refuse(u *upload, fault *outcome.Fault) {
	problems := []ingest.Problem{ingest.NewProblem(filepath.Join(in.inbox.Path, u.section.dir, u.name()), fault)}
	in.Refused.Files[fault.Reason]++
	in.Refused.Add(&ingest.Summary{Problems: problems})
	in.attempts = append(in.attempts, &attempt{upload: u, failed: true, partial: true, problems: problems})
}

func (in *Intake) accept(u *upload) {
	a := &attempt{upload: u}
	var paths []string
	for _, name := range u.names {
		paths = append(paths, filepath.Join(in.inbox.Path, u.folder(), name))
	}
	folder, subfolder := foldersOf(u.name())
	for input := range source.Walk(paths) {
		input.Folder, input.Below, input.Inside = folder, true, roster.Inside{Subfolder: subfolder, OnDisk: subfolder != ""}
		in.inputs, in.byInput[input.Path] = append(in.inputs, input), a
		a.unread++
	}
	in.attempts = append(in.attempts, a)
}

// IsEmpty reports whether there is nothing to import or refuse.
func (in *Intake) IsEmpty() bool { return len(in.attempts) == 0 }

// Inputs are what to import.
func (in *Intake) Inputs() iter.Seq[source.Input] { return slices.Values(in.inputs) }

// Finished is for ingest.Options.
func (in *Intake) Finished(result ingest.Result) error {
	a := in.byInput[result.Input.Path]
	a.unread--
	a.failed = a.failed || result.NeedsAttention()
	a.partial = a.partial || result.Files.Rejected()+result.Files[outcome.CutShort] > 0
	a.problems = append(a.problems, result.Problems[:min(len(result.Problems), maxProblemsInNote)]...)
	a.record.addResult(&result, &in.key)
	return nil
}
