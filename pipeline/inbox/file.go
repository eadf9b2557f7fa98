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

// problemsNoted bounds the note beside a failed file.
const problemsNoted = 100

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
		from   *shelf
		failed bool
	}
	routes := map[route][]*reading{}
	for _, r := range in.readings {
		if key := (route{r.shelf, r.failed}); r.unread == 0 {
			routes[key] = append(routes[key], r)
		}
	}
	for route, readings := range routes {
		area, count := doneFolder, &filed.Done
		if route.failed {
			area, count = failedFolder, &filed.Failed
		}
		moved, stuck := in.shelve(&shelf{dir: path.Join(area, newBatchName(rules.Now))}, readings, rules.Now)
		*count, err = *count+moved, cmp.Or(err, stuck)
	}
	filed.Waiting = in.waiting + int64(len(in.readings)) - filed.Done - filed.Failed
	return filed, failure("move files in", err)
}

func (in *Intake) shelve(to *shelf, readings []*reading, now time.Time) (moved int64, err error) {
	for _, r := range readings {
		in.complete(r, to, now)
		to.records = append(to.records, r.record)
	}
	if err := in.box.save(to); err != nil {
		return 0, err
	}
	to.records = nil
	for _, r := range readings {
		ok, stuck := in.move(r, to)
		if err = cmp.Or(err, stuck); ok {
			to.records = append(to.records, r.record)
		}
	}
	// A sweep would count a record without its file as a file destroyed.
	if len(to.records) < len(readings) {
		err = cmp.Or(err, in.box.save(to))
	}
	return int64(len(to.records)), err
}

func (in *Intake) complete(r *reading, to *shelf, now time.Time) {
	r.record.Names, r.record.Read, r.record.Stamp = to.nameHashes(r.upload, &in.key), now, r.stamp
	r.record.SparedBy, r.record.DoomedIn = 0, 0
	r.record.Days = merged(r.record.Days)
	r.record.AllKnown = !r.partial && len(r.record.Days) > 0
	if r.record.Content = (hash{}); r.failed {
		r.record.Content = in.contentOf(r.upload)
		if first, seen := in.arrivals[r.record.Content]; seen {
			r.record.Arrived = retention.Earlier(r.record.Arrived, first)
		}
	}
}

// contentOf falls back on sizes and times for what cannot be read.
func (in *Intake) contentOf(u *upload) hash {
	sum := sha256.New()
	files := in.box.filesOf(u)
	for _, name := range files {
		file, err := in.box.root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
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
	return hash(in.key.Token(sum.Sum(nil)))
}

// move takes a database last. If it is cut off, the logs are with their record,
// and the database can be read again, which logs alone cannot.
func (in *Intake) move(r *reading, to *shelf) (moved bool, err error) {
	box, folder := in.box, path.Join(to.dir, r.dir)
	if !box.isUnchanged(r.upload) {
		return false, nil
	}
	if err = box.makeFolder(folder); err == nil && r.failed {
		err = box.write(path.Join(to.dir, noteOf(r.name())), in.note(r))
	}
	for _, name := range slices.Backward(r.names) {
		if err == nil {
			err = box.root.Rename(path.Join(r.folder(), name), path.Join(folder, name))
		}
	}
	if err != nil {
		return false, err
	}
	box.prune(r.folder())
	return true, nil
}

func (in *Intake) note(r *reading) []byte {
	var text bytes.Buffer
	place := redact.Printable(filepath.Join(in.box.Path, r.folder())) + "/"
	for _, problem := range r.problems {
		fmt.Fprintf(&text, "%s\n  Cause: %s.\n  Fix: %s.\n\n", strings.TrimPrefix(problem.Place(), place), problem.Cause, problem.Fix)
	}
	fmt.Fprintf(&text, "To try again, move it back into the inbox, or add --retry to `crumbs run`.\nUnless a hold keeps it, it is destroyed from %s on.\n",
		r.record.expiry().UTC().Format("2006-01-02 15:04 UTC"))
	return text.Bytes()
}
