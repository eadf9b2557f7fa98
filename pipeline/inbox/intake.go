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
	// Every run checks whether this many of the newest files in done/ were written to.
	newestFilesChecked = 2000
)

var (
	faultIrregular = &outcome.Fault{
		Reason: outcome.Unreadable, Cause: "it is or holds a link, pipe or device, which an inbox does not read", Fix: "upload the file itself",
	}
	faultAbandoned = &outcome.Fault{
		Reason: outcome.Unreadable, Cause: "it has had a temporary or hidden name for over a day", Fix: "upload it again, or rename it if it is whole",
	}
	faultRetracted = &outcome.Fault{
		Reason: outcome.Retracted, Cause: "its points were retracted, as imported under the wrong person or zone",
		Fix: "move it to the right employee's folder, or correct the roster or the zone; if it was right after all, use `crumbs import`",
	}
	faultAllExpired = &outcome.Fault{
		Reason: outcome.Expired, Cause: "all its days had expired when it was read, so none was stored",
		Fix: "check the clock of the device; to keep these days, place a hold on the employee and use `crumbs run --retry`",
	}
)

// Choice says which files a run reads.
type Choice struct {
	Settle time.Duration
	Retry  bool // those in failed/ too
}

// Intake is the files of one run, from the inbox to done/ or failed/.
type Intake struct {
	// Refused accounts for the files that fail without being read, and names those whose days had all expired.
	Refused ingest.Summary

	inbox    *Inbox
	key      retention.Key
	judged   time.Time // for record.Judged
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
	unread  int // inputs
	failed  bool
	partial bool // some of it could not be read, or has no known owner
	hasGPX  bool
	// These count the days that had expired, those that were retracted, and the others.
	expired, retracted, current int64
	problems                    []ingest.Problem
}

// Take chooses the files to import: those that have finished arriving, and any
// that were written to after they were moved.
func (ib *Inbox) Take(ctx context.Context, rules *retention.Rules, choice Choice) (*Intake, error) {
	in := ib.newIntake(rules)
	uploads, err := in.candidates(rules, choice.Retry)
	if err != nil {
		return nil, stepError("read", err)
	}
	var wait time.Duration
	for _, u := range uploads {
		if left := choice.Settle - ib.stillFor(u, rules); left <= maxSettleWait && !u.incomplete {
			wait = max(wait, left)
		}
	}
	select {
	case <-time.After(wait):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	for _, u := range uploads {
		still, temporary := ib.stillFor(u, rules), u.hasTemporaryName()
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

// TakeAgain chooses the files that were imported at since or later, for a database
// that has lost their days. A failed file may have had good days too.
func (ib *Inbox) TakeAgain(rules *retention.Rules, since time.Time) (*Intake, error) {
	in := ib.newIntake(rules)
	sections, err := ib.sections()
	for i := 0; err == nil && i < len(sections); i++ {
		s := &sections[i]
		if !s.isBatch() {
			continue
		}
		err = ib.load(s, rules)
		for _, u := range s.uploads {
			if !u.record.Read.Before(since) && !u.needsImport() && !u.irregular && !u.hasTemporaryName() {
				u.copyRecord()
				in.accept(u)
			}
		}
		*s = section{dir: s.dir} // each upload that was chosen would keep all of the section in memory
	}
	return in, stepError("read", err)
}

func (ib *Inbox) newIntake(rules *retention.Rules) *Intake {
	in := &Intake{inbox: ib, key: rules.Key, byInput: map[string]*attempt{}, arrivals: map[hash]time.Time{}}
	if len(rules.Tightenings) > 0 {
		in.judged = rules.Now
	}
	return in
}

// stillFor says how long an upload has been unchanged. One that a wrong clock
// dated in the future is counted from when it was first seen.
func (ib *Inbox) stillFor(u *upload, rules *retention.Rules) time.Duration {
	still := ib.hostNow().Sub(u.changed)
	if still < -clockSlack {
		still = rules.Now.Sub(u.record.Arrived)
	}
	return max(0, still)
}

func (in *Intake) candidates(rules *retention.Rules, retry bool) (uploads []*upload, err error) {
	sections, err := in.inbox.sections()
	budget := int64(newestFilesChecked)
	for _, s := range slices.Backward(sections) {
		if summary := in.inbox.summaryOf(&s, rules, rules.Now); summary != nil {
			if budget -= summary.files(); budget < 0 {
				continue
			}
		}
		err = cmp.Or(err, in.inbox.load(&s, rules))
		for _, r := range s.records {
			arrived := r.start()
			if first, seen := in.arrivals[r.Content]; r.Content != (hash{}) && (!seen || arrived.Before(first)) {
				in.arrivals[r.Content] = arrived
			}
		}
		for _, u := range s.uploads {
			switch {
			case s.isWaiting():
				u.record.contents = contents{} // the import knows better, since it has the roster
				uploads = append(uploads, u)
			case s.isFailed() && retry || s.isBatch() && u.needsImport():
				u.copyRecord()
				uploads = append(uploads, u)
			}
		}
		s = section{dir: s.dir} // each upload that was chosen would keep all of the section in memory
	}
	return uploads, err
}

func (in *Intake) refuse(u *upload, fault *outcome.Fault) {
	in.Refused.Files[fault.Reason]++
	in.attempts = append(in.attempts, &attempt{upload: u, failed: true, partial: true, problems: []ingest.Problem{in.addProblem(u, fault)}})
}

func (in *Intake) addProblem(u *upload, fault *outcome.Fault) ingest.Problem {
	problem := ingest.NewProblem(filepath.Join(in.inbox.Path, u.section.dir, u.name()), fault)
	in.Refused.Add(&ingest.Summary{Problems: []ingest.Problem{problem}})
	return problem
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

// Finished takes in what the import made of one input. It is for ingest.Options.
func (in *Intake) Finished(result ingest.Result) error {
	a := in.byInput[result.Input.Path]
	a.unread--
	a.failed = a.failed || result.NeedsAttention()
	a.partial = a.partial || !namesEveryDay(&result)
	a.problems = append(a.problems, result.Problems[:min(len(result.Problems), maxProblemsInNote)]...)
	a.record.addResult(&result, &in.key)
	a.record.Judged = in.judged
	documents := &result.Documents
	a.hasGPX = a.hasGPX || result.HasGPX
	a.retracted += documents[outcome.Retracted]
	a.expired += documents[outcome.Expired]
	a.current += documents.KeptOut() + documents[outcome.Stored] + documents[outcome.Merged] + documents[outcome.Unchanged] + documents[outcome.Erased]
	// A phone's export brings the same days every night, so one retracted day does not fail it.
	if a.unread == 0 && a.retracted > 0 && (a.hasGPX || a.current == 0) {
		a.failed, a.problems = true, append(a.problems, in.addProblem(a.upload, faultRetracted))
		a.partial = a.partial || a.hasGPX
	} else if a.unread == 0 && a.expired > 0 && a.current == 0 {
		a.failed, a.problems = true, append(a.problems, in.addProblem(a.upload, faultAllExpired))
	}
	return nil
}

// contents gives what this reading of the upload has found, together with earlier ones.
func (a *attempt) contents() contents {
	found := a.record.contents
	found.Stamp, found.Days, found.AllKnown = a.stamp, mergeDays(found.Days), !a.partial
	found.NoGPX = !a.hasGPX
	return found
}
