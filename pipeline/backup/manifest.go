// Package backup keeps copies of a database that obey its retention rules, and
// loads them again.
//
// A backup has a file for each date, the ledger in a few pieces, one file for all
// other tables, and a manifest that lists them. Every file but the manifest gets a
// new name when it changes, and the old one is removed only once the manifest no
// longer lists it. So a backup is whole at every moment. What belongs to no date
// is stored twice, so that no one damaged file costs more than a date.
package backup

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/backup/place"
)

const format = 1

var (
	manifestNames = []string{"manifest.json", "manifest-copy.json"}
	dataName      = regexp.MustCompile(`^(\d{4}-\d\d-\d\d|ledger|tables)\.[a-z2-7]{8}\.crumbs$`)

	errNoBackup     = errors.New("there is no backup")
	errLostManifest = errors.New("both copies of the backup's manifest are damaged or missing")
	errNewer        = errors.New("the backup was written by a newer version; upgrade crumbs")
)

// manifest says what a backup holds. It is never encrypted, and so has no id,
// position or secret.
type manifest struct {
	Format     int               `json:"format"`
	ID         string            `json:"id"`
	Database   ledger.DatabaseID `json:"database"`
	Schema     int               `json:"schema"`
	Recipients []string          `json:"recipients,omitempty"`
	// Summary leaves its Dates to Days.
	Summary retention.BackupSummary `json:"summary"`
	Sums    ledger.Sums             `json:"ledgerSums"`
	// DaysEntry is the ledger's last entry when Days were copied.
	DaysEntry int64 `json:"daysEntry"`
	// Cut says that a shorter policy has changed rows of the table since Days were
	// copied, and Altered that something else than an import or a purge has.
	Cut     bool `json:"cut,omitempty"`
	Altered bool `json:"altered,omitempty"`
	// Holds are those in force. They count even if the database loses them.
	Holds []savedHold `json:"holds,omitempty"`

	Tables copies `json:"tables,omitempty"`
	// TablesDigest is a keyed hash of their content.
	TablesDigest string     `json:"tablesDigest,omitempty"`
	Ledger       []copies   `json:"ledger,omitempty"`
	DayColumns   []string   `json:"dayColumns,omitempty"`
	Days         []dateFile `json:"days,omitempty"` // in order
}

type savedHold struct {
	Everyone bool             `json:"everyone,omitempty"`
	Person   retention.Person `json:"person,omitzero"`
	From     int32            `json:"from"`
	To       int32            `json:"to"`
}

func (m *manifest) holds() (holds []retention.Hold) {
	for _, h := range m.Holds {
		holds = append(holds, retention.Hold{Everyone: h.Everyone, Person: h.Person, From: day.Date(h.From), To: day.Date(h.To)})
	}
	return holds
}

// file is an entry in the manifest.
type file struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	Sum  string `json:"xxh128"`
}

// copies are files with the same content.
type copies []file

// dateFile is the file of one date.
type dateFile struct {
	file
	retention.BackupDate
	// Version is the XOR of its rows' versions.
	Version uint64 `json:"version,string"`
	// Partition is the number of the date's file in the database, when that last had all these rows.
	Partition uint32 `json:"partition"`
}

func newName(subject string) string {
	return subject + "." + strings.ToLower(rand.Text()[:8]) + ".crumbs"
}

// isOurs tells a backup's files from any that a user has put beside them.
func isOurs(f place.File) bool {
	return f.Unfinished || dataName.MatchString(f.Name) || slices.Contains(manifestNames, f.Name)
}

func (m *manifest) files() []file {
	files := slices.Concat(slices.Concat(m.Ledger...), m.Tables)
	for i := range m.Days {
		files = append(files, m.Days[i].file)
	}
	return files
}

func (m *manifest) isEmpty() bool { return len(m.Tables) == 0 }

func (m *manifest) dayTable() pg.Table { return pg.Table{Name: "tracking", Columns: m.DayColumns} }

func (m *manifest) summary() retention.BackupSummary {
	summary := m.Summary
	summary.Encrypted = len(m.Recipients) > 0
	for i := range m.Days {
		summary.Dates = append(summary.Dates, m.Days[i].BackupDate)
	}
	return summary
}

// sealedManifest is a manifest as it is stored.
type sealedManifest struct {
	Sum      string          `json:"xxh128"`
	Manifest json.RawMessage `json:"manifest"`
}

func hexSum(sum xxh3.Uint128) string { return fmt.Sprintf("%x", sum.Bytes()) }

// readManifest takes the first copy that is whole. Only a kill between their
// writes makes the second one older, and then its files are still there.
func readManifest(ctx context.Context, at place.Place) (m *manifest, damaged []string, err error) {
	found := false
	for _, name := range manifestNames {
		text, readErr := readFile(ctx, at, name)
		if readErr != nil && !errors.Is(readErr, fs.ErrNotExist) {
			return nil, nil, readErr
		}
		found = found || readErr == nil
		var sealed sealedManifest
		if json.Unmarshal(text, &sealed) != nil || hexSum(xxh3.Hash128(sealed.Manifest)) != sealed.Sum {
			damaged = append(damaged, name)
		} else if m == nil {
			m = new(manifest)
			if json.Unmarshal(sealed.Manifest, m) != nil || m.Format > format || m.Schema > pg.SchemaVersion() {
				return nil, nil, errNewer
			}
		}
	}
	switch {
	case m != nil:
		return m, damaged, nil
	case found:
		return nil, nil, errLostManifest
	}
	files, err := at.List(ctx)
	if slices.ContainsFunc(files, func(f place.File) bool { return dataName.MatchString(f.Name) }) {
		return nil, nil, errLostManifest
	}
	return nil, nil, cmp.Or(err, errNoBackup)
}

func readFile(ctx context.Context, at place.Place, name string) ([]byte, error) {
	r, err := at.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

func (m *manifest) write(ctx context.Context, at place.Place) error {
	body, err := json.Marshal(m)
	if err != nil {
		return err
	}
	text, err := json.Marshal(sealedManifest{hexSum(xxh3.Hash128(body)), body})
	for i := 0; err == nil && i < len(manifestNames); i++ {
		err = at.Write(ctx, manifestNames[i], func(w io.Writer) error {
			_, err := io.Copy(w, bytes.NewReader(text))
			return err
		})
	}
	return err
}

// removeUnlisted destroys the files that were replaced, and those of a refresh that did not finish.
func (m *manifest) removeUnlisted(ctx context.Context, at place.Place) error {
	listed := map[string]bool{}
	for _, f := range m.files() {
		listed[f.Name] = true
	}
	present, err := at.List(ctx)
	var names []string
	for _, f := range present {
		if isOurs(f) && !listed[f.Name] && !slices.Contains(manifestNames, f.Name) {
			names = append(names, f.Name)
		}
	}
	return cmp.Or(err, at.Remove(ctx, names...))
}
