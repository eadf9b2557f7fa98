package inbox

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"crumbs/model/redact"
	"crumbs/model/retention"
)

// maxProblemsInNote bounds the note beside a failed file.
const maxProblemsInNote = 100

// causePrefix starts the line of a note that gives a cause.
const causePrefix = "  Cause: "

// Filed counts where a run left the files that it found.
type Filed struct {
	Done    int64 `json:"done"`
	Failed  int64 `json:"failed"`
	Waiting int64 `json:"waiting"` // for the next run
}

// File moves the files whose import has finished into a new batch in done/ or
// failed/. One that has changed since it was read stays where it is.
func (in *Intake) File(rules *retention.Rules) (filed Filed, err error) {
	// A retry can bring one name from several batches, so each gets a new one of its own.
	type route struct {
		from   *section
		failed bool
	}
	routes := map[route][]*attempt{}
	for _, a := range in.attempts {
		if key := (route{a.section, a.failed}); a.unread == 0 {
			routes[key] = append(routes[key], a)
		}
	}
	for route, attempts := range routes {
		area, count := doneFolder, &filed.Done
		if route.failed {
			area, count = failedFolder, &filed.Failed
		}
		moved, moveErr := in.moveAll(&section{dir: path.Join(area, newBatchName(rules.Now))}, attempts, rules)
		*count, err = *count+moved, cmp.Or(err, moveErr)
	}
	filed.Waiting = in.waiting + int64(len(in.attempts)) - filed.Done - filed.Failed
	return filed, stepError("move files in", err)
}

// WouldFile counts where File would leave the files, and moves none.
func (in *Intake) WouldFile() Filed {
	filed := Filed{Waiting: in.waiting}
	for _, a := range in.attempts {
		switch {
		case a.unread > 0:
			filed.Waiting++
		case a.failed:
			filed.Failed++
		default:
			filed.Done++
		}
	}
	return filed
}

func (in *Intake) moveAll(to *section, attempts []*attempt, rules *retention.Rules) (moved int64, err error) {
	for _, a := range attempts {
		in.complete(a, to, rules.Now)
		to.records = append(to.records, a.record)
	}
	if err := in.inbox.save(to); err != nil {
		return 0, err
	}
	to.records = nil
	for _, a := range attempts {
		ok, moveErr := in.move(a, to, rules)
		if err = cmp.Or(err, moveErr); ok {
			to.records = append(to.records, a.record)
		}
	}
	// A sweep would count a record without its file as a file destroyed.
	if len(to.records) < len(attempts) {
		err = cmp.Or(err, in.inbox.save(to))
	}
	return int64(len(to.records)), err
}

// complete fills in the record that an upload has in its new batch.
func (in *Intake) complete(a *attempt, to *section, now time.Time) {
	r := a.record
	r.Version, r.Names, r.contents = recordVersion, to.nameHashes(a.upload, &in.key), a.contents()
	r.Retried, r.Read, r.HostArrived, r.MarkedBySweep = !r.Read.IsZero(), now, time.Time{}, 0
	if r.AgeFrom.Sub(r.Arrived) < time.Second {
		r.AgeFrom = time.Time{}
	}
	if r.Content = (hash{}); a.failed {
		r.Content = in.inbox.contentOf(a.upload, &in.key)
		if first, seen := in.arrivals[r.Content]; seen {
			r.Arrived, r.AgeFrom, r.Retried = retention.Earlier(r.Arrived, first), retention.Earlier(r.AgeFrom, first), true
		}
	}
}

// contentOf hashes an upload's bytes, or the sizes and times of what cannot be read.
func (ib *Inbox) contentOf(u *upload, key *retention.Key) hash {
	sum := sha256.New()
	files := ib.filesOf(u)
	for _, name := range files {
		file, err := ib.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if err == nil {
			_, err = io.Copy(sum, file)
			file.Close()
		}
		if err != nil {
			fmt.Fprint(sum, u.stamp)
		}
	}
	if len(files) == 0 {
		fmt.Fprint(sum, u.inode)
	}
	return hash(key.Token(sum.Sum(nil)))
}

func (in *Intake) move(a *attempt, to *section, rules *retention.Rules) (moved bool, err error) {
	if !in.inbox.isUnchanged(a.upload) {
		return false, nil
	}
	var note []byte
	if a.failed {
		note = in.note(a, rules)
	}
	err = in.inbox.moveUpload(a.upload, to, note)
	return err == nil, err
}

// moveUpload moves a database after its logs. After a crash in between, the logs are
// in the batch that has their record, and the database is imported again.
func (ib *Inbox) moveUpload(u *upload, to *section, note []byte) (err error) {
	folder := path.Join(to.dir, u.dir)
	if err = ib.makeFolder(folder); err == nil && note != nil {
		err = ib.write(path.Join(to.dir, noteOf(u.name())), note)
	}
	for _, name := range slices.Backward(u.names) {
		if err == nil {
			err = ib.root.Rename(path.Join(u.folder(), name), path.Join(folder, name))
		}
	}
	if err == nil {
		ib.prune(u.folder())
	}
	return err
}

func (in *Intake) note(a *attempt, rules *retention.Rules) []byte {
	var text bytes.Buffer
	place := redact.Printable(filepath.Join(in.inbox.Path, a.folder())) + "/"
	for _, problem := range a.problems {
		fmt.Fprintf(&text, "%s\n"+causePrefix+"%s.\n  Fix: %s.\n\n", strings.TrimPrefix(problem.Place(), place), problem.Cause, problem.Fix)
	}
	return append(text.Bytes(), noteEnding(a.record, rules)...)
}

func noteEnding(r *record, rules *retention.Rules) string {
	return fmt.Sprintf("To try again, move it back into the inbox, or add --retry to `crumbs run`.\n"+
		"To destroy it now, use `crumbs inbox discard`.\nUnless a hold keeps it, it is destroyed from %s on.\n",
		retention.Later(r.expiryUnder(rules), r.retryUntil(rules)).UTC().Format("2006-01-02 15:04 UTC"))
}
