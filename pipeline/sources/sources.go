// Package sources imports the folders, buckets and gateways that a run reads and
// never changes, and keeps a record of the days that each of them holds.
package sources

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"crumbs/importers/bucket"
	"crumbs/importers/gateway"
	"crumbs/importers/remote"
	"crumbs/model/outcome"
	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/ingest"
	"crumbs/pipeline/inputs"
)

// Kind is what sort of place a source is.
type Kind string

// The kinds.
const (
	Folder  Kind = "folder"
	Bucket  Kind = "bucket"
	Gateway Kind = "gateway"
)

func kindOf(name string) Kind {
	switch {
	case bucket.IsURL(name):
		return Bucket
	case gateway.IsURL(name):
		return Gateway
	}
	return Folder
}

// Source is a place to read.
type Source struct {
	Name    string // the same however it was typed, and without a login
	Kind    Kind
	gateway *gateway.Gateway
}

// mistypedURL matches a login, or a scheme that has lost a slash. Taken for a
// folder, such a name would go on record with its password.
var mistypedURL = regexp.MustCompile(`^[^/]*:.*@|(?i)^\s*(https?|wss?|s3)(:/|//)`)

// Parse gives the source that a user has named. It need not exist.
func Parse(place string) (s Source, err error) {
	switch s.Kind = kindOf(place); {
	case s.Kind == Gateway:
		if s.gateway, err = gateway.Parse(place); err == nil {
			s.Name = s.gateway.String()
		}
	case s.Kind == Bucket:
		var at bucket.Location
		at, err = bucket.Parse(place)
		s.Name = at.Folder().String()
	case place == "" || strings.Contains(place, "://") || mistypedURL.MatchString(place):
		err = errors.New("a source is a folder, s3://BUCKET/PREFIX, or the URL of a Sync Gateway keyspace")
	default:
		s.Name, err = filepath.Abs(place)
	}
	return s, err
}

// Import reads what is new in the source, and records all that it holds. The
// source is on record first, so that one which fails counts as not seen.
func (s Source) Import(ctx context.Context, db *pg.DB, options ingest.Options) (summary ingest.Summary, err error) {
	if options.DryRun {
		summary, _, err = s.read(ctx, db, options)
		return summary, err
	}
	if err := db.AddSource(ctx, s.Name); err != nil {
		return summary, err
	}
	summary, contents, err := s.read(ctx, db, options)
	if err != nil {
		return summary, cmp.Or(err, db.NoteSourceFailed(ctx, s.Name))
	}
	return summary, db.SaveSource(ctx, s.Name, contents)
}

func (s Source) read(ctx context.Context, db *pg.DB, options ingest.Options) (summary ingest.Summary, contents retention.SourceContents, err error) {
	options.Unattended, options.FromFolder = true, true
	if s.Kind != Gateway {
		return s.readFiles(ctx, db, options)
	}
	if summary, err = ingest.Pull(ctx, db, s.gateway, options); err == nil && !options.DryRun {
		contents.Days, err = ingest.HeldBy(ctx, db, s.gateway)
	}
	return summary, contents, err
}

func (s Source) readFiles(ctx context.Context, db *pg.DB, options ingest.Options) (summary ingest.Summary, contents retention.SourceContents, err error) {
	if s.Kind == Folder {
		if _, err := os.ReadDir(s.Name); err != nil {
			return summary, contents, fmt.Errorf("read the folder %s: %w", redact.Printable(s.Name), errors.Unwrap(err))
		}
	}
	var unlisted error
	options.Watched = true
	summary, err = ingest.Run(ctx, db, inputs.Walk(ctx, []string{s.Name}, &unlisted), options)
	// A lifecycle rule may have taken the last object. A prefix that never had one is more likely mistyped.
	if errors.Is(unlisted, bucket.ErrEmpty) && s.wasRead(ctx, db) {
		unlisted = nil
	}
	contents.Days, summary.Held = summary.Held, nil
	if err = cmp.Or(err, unlisted); err == nil && s.Kind == Bucket {
		contents.Unread, err = s.countOldVersions(ctx)
	}
	contents.Unread += summary.Files.Rejected() + summary.Files[outcome.CutShort] + summary.Documents.Rejected()
	return summary, contents, err
}

func (s Source) wasRead(ctx context.Context, db *pg.DB) bool {
	if db == nil {
		return false
	}
	records, _ := db.Sources(ctx) // without them, the source fails
	return slices.ContainsFunc(records, func(record retention.Source) bool { return record.Name == s.Name && !record.ReadAt.IsZero() })
}

// countOldVersions gives 1 if the bucket refuses to list them. A reader need not have that
// permission, but then nobody can say that there are none.
func (s Source) countOldVersions(ctx context.Context) (int64, error) {
	client, at, err := bucket.Open(s.Name)
	if err != nil {
		return 0, err
	}
	n, err := client.CountOldVersions(ctx, at)
	if errors.As(err, new(*remote.Error)) {
		return 1, nil
	}
	return n, err
}
