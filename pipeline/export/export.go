package export

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"crumbs/model/day"
	"crumbs/model/ledger"
	"crumbs/model/oplog"
	"crumbs/model/redact"
	"crumbs/pg"
	"crumbs/pipeline/ingest"
	"crumbs/pipeline/keys"
	"crumbs/pipeline/operatorlog"
	"crumbs/pipeline/stored"
	"crumbs/pipeline/table"
	"crumbs/reports/signing"
)

// Request asks for the package of one Employee, or of a Case.
type Request struct {
	Employee, Case string
	Out            string
	WithReasons    bool
	Version        string
}

// Result says what went into a package, and what did not.
type Result struct {
	Package     string             `json:"package"`
	SHA256      ledger.Hash        `json:"sha256"`
	Signature   string             `json:"signature"`
	PublicKey   string             `json:"publicKey"`
	Fingerprint ledger.Fingerprint `json:"keyFingerprint"`
	NewKey      bool               `json:"newKey,omitempty"`

	People int `json:"employees"`
	Days   int `json:"days"`
	Points int `json:"points"`
	// HeldDays are those among Days that a hold keeps, which the package tells its reader.
	HeldDays int `json:"daysHeld"`

	AwaitingPurge int `json:"daysAwaitingPurge"`
	// Edited are the ids of days that were left out, because they were changed by hand.
	Edited        []string `json:"edited,omitempty"`
	NearSpellings []string `json:"nearSpellings,omitempty"`
	// RawFiles are the paths of the uploads that the package mentions.
	RawFiles []string `json:"rawFiles"`
}

// Write writes a signed package. The ledger notes the reading before any day is
// fetched, and the package's hash before the file gets its name.
func Write(ctx context.Context, db *pg.DB, signer keys.Signer, request Request) (*Result, error) {
	out := request.Out
	publicPath, err := signer.Prepare(out, "package", IsPackage)
	if err != nil {
		return nil, err
	}
	scope, err := findScope(ctx, db, &request)
	if err != nil {
		return nil, err
	}
	result := &Result{
		Package: out, Signature: out + signing.Suffix, PublicKey: publicPath, Fingerprint: signer.Key.Public.Fingerprint, NewKey: signer.IsNew,
		People: len(scope.people), NearSpellings: scope.nearSpellings, RawFiles: scope.rawPaths,
	}
	about := oplog.Employees(scope.ids()...)
	// The draft is location data, so purges and erasures must know of it if this process is killed.
	space := ingest.RecordedSpace(ctx, db, filepath.Dir(out))
	draftDir, err := space.Dir()
	if err != nil {
		return nil, fmt.Errorf("no package was written: %w", cmp.Or(err, space.Close()))
	}
	err = signer.Key.PublishPrivate(out, draftDir, func(file io.Writer) error {
		reading := ledger.Access{Days: scope.days(), All: request.Case == "", IncludeHeld: true}
		head, err := db.Record(ctx, ledger.Event{Kind: ledger.Read, About: about, Read: &reading})
		if err != nil {
			return err
		}
		return result.write(ctx, db, file, scope, About{
			Organization: scope.rules.Organization, MadeAt: scope.rules.Now.Truncate(time.Second), Version: request.Version,
			Database: db.ID, LedgerHead: head, SignedBy: result.Fingerprint, Case: request.Case,
		})
	}, func(sum ledger.Hash) error {
		result.SHA256 = sum
		_, err := db.Record(ctx, ledger.Event{Kind: ledger.Export, About: about, Package: &sum})
		return err
	})
	unremoved := space.Close()
	if err != nil {
		return nil, fmt.Errorf("no package was written: %w", err)
	}
	return result, unremoved
}

// write holds one person's days in memory at a time.
func (e *Result) write(ctx context.Context, db *pg.DB, file io.Writer, scope *scope, about About) error {
	log, err := operatorlog.Read(ctx, db, operatorlog.Query{})
	if err != nil {
		return err
	}
	writer, err := newArchive(file, about)
	for i := 0; err == nil && i < len(scope.people); i++ {
		subject := scope.people[i]
		person := subject.Person
		scope.addReadings(&person, subject, &log, about.LedgerHead.Seq)
		if err = e.fetchDays(ctx, db, scope, subject, &person); err == nil {
			err = writer.addPerson(&person)
		}
	}
	if err == nil && about.Case != "" {
		err = writer.addCase(&scope.Case)
	}
	if err != nil {
		return err
	}
	return writer.Close()
}

// fetchDays leaves out a day that was changed by hand, since it may hold anyone's points.
func (e *Result) fetchDays(ctx context.Context, db *pg.DB, scope *scope, subject *scopedPerson, person *Person) error {
	slices.SortFunc(subject.days, func(a, b day.ID) int { return cmp.Compare(a.String(), b.String()) })
	e.AwaitingPurge += person.AwaitingPurge
	return db.Fetch(ctx, subject.days, func(row pg.StoredRow) (err error) {
		d := Day{State: table.Judge(scope.rules, row.RowMeta)}
		if d.Row, err = stored.Open(&scope.rules.Key, row); err == nil {
			d.Every, err = d.AllPoints()
		}
		if err != nil {
			person.Edited, e.Edited = append(person.Edited, row.ID.Date), append(e.Edited, redact.Printable(row.RawID))
			return nil
		}
		if person.Days, e.Days, e.Points = append(person.Days, d), e.Days+1, e.Points+len(d.Every); d.State.Held {
			e.HeldDays++
		}
		return nil
	})
}
