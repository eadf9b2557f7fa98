package pipeline

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"crumbs/model/redact"
	"crumbs/pg"
	"crumbs/pipeline/inbox"
	"crumbs/pipeline/inputs"
	"crumbs/pipeline/sources"
)

// CheckPlaces refuses a run whose inbox holds something that must not be destroyed,
// or that would write into one of its sources. Any of the paths may be empty.
func (n *Nightly) CheckPlaces(dataDir, rosterPath, configPath string) error {
	type place struct{ what, path string }
	written := []place{{"data folder", dataDir}, {"folder of reports", n.ReportDir}, {"signing key", n.KeyPath}, {"temporary folder", os.TempDir()}}
	if n.Backup != nil {
		written = append(written, place{"backup", n.Backup.Place.String()})
	}
	for _, own := range slices.Concat(written, []place{{"roster", rosterPath}, {"config file", configPath}}) {
		if inputs.IsWithin(own.path, n.Inbox) {
			return fmt.Errorf("the %s is inside the inbox, whose files are destroyed; keep it elsewhere", own.what)
		}
	}
	written = append(written, place{"inbox", n.Inbox})
	for i, source := range n.Sources {
		if inputs.IsWithin(source.Name, n.Inbox) {
			return errors.New("a source is inside the inbox, whose files are destroyed; keep it elsewhere")
		} else if slices.ContainsFunc(n.Sources[:i], func(other sources.Source) bool { return other.Name == source.Name }) {
			return fmt.Errorf("the source %s is given twice", redact.Printable(source.Name))
		}
		for _, own := range written {
			if inputs.IsWithin(own.path, source.Name) {
				return fmt.Errorf("the %s is inside a source, where crumbs changes nothing; keep it elsewhere", own.what)
			}
		}
	}
	return nil
}

// CheckInbox gives an inbox.ErrRefused if the inbox cannot be used with this database.
func (n *Nightly) CheckInbox(db *pg.DB) error {
	if n.Inbox == "" {
		return nil
	}
	box, err := inbox.Open(n.Inbox, db.ID)
	if err == nil {
		box.Close()
	}
	return err
}
