package verify

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"golang.org/x/sync/errgroup"

	"crumbs/model/day"
	"crumbs/model/redact"
	"crumbs/model/retention"
	"crumbs/pg"
	"crumbs/pipeline/stored"
)

// compiledSchema belongs to a validator that shares no code with the import's checks.
var compiledSchema = sync.OnceValues(func() (*jsonschema.Schema, error) {
	const name = "urn:crumbs:tracking"
	text, err := jsonschema.UnmarshalJSON(bytes.NewReader(day.Schema))
	if err != nil {
		return nil, err
	}
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	if err := compiler.AddResource(name, text); err != nil {
		return nil, err
	}
	return compiler.Compile(name)
})

// Schema checks a document against tracking.schema.json. Its error names the
// rule that was broken, since the validator's own would quote the value.
func Schema(document []byte) error {
	schema, err := compiledSchema()
	if err != nil {
		return err
	}
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(document))
	if err != nil {
		return errors.New("it is not JSON")
	}
	var invalid *jsonschema.ValidationError
	if err := schema.Validate(value); !errors.As(err, &invalid) {
		return err
	}
	for len(invalid.Causes) > 0 {
		invalid = invalid.Causes[0]
	}
	_, rule, _ := strings.Cut(invalid.SchemaURL, "#")
	if keyword := invalid.ErrorKind.KeywordPath(); len(keyword) > 0 {
		rule += "/" + keyword[0]
	}
	return fmt.Errorf("it breaks the schema's rule %s", rule)
}

func (r *Result) checkRows(ctx context.Context, db *pg.DB, rules *retention.Rules) error {
	dates, err := db.Dates(ctx)
	if err != nil {
		return err
	}
	var (
		mutex    sync.Mutex
		checkers errgroup.Group
	)
	checkers.SetLimit(runtime.GOMAXPROCS(0))
	for i := 0; err == nil && i < len(dates); i++ {
		err = db.Scan(ctx, dates[i], func(page []pg.StoredRow) error {
			r.Rows += int64(len(page))
			checkers.Go(func() error {
				for _, row := range page {
					if err := checkRow(rules, row); err != nil {
						mutex.Lock()
						r.fault("%s: %s", redact.Printable(row.ID.String()), err)
						mutex.Unlock()
					}
				}
				return nil
			})
			return nil
		})
	}
	return errors.Join(err, checkers.Wait())
}

func checkRow(rules *retention.Rules, row pg.StoredRow) error {
	if err := Schema(row.Doc); err != nil {
		return err
	}
	opened, err := stored.Open(&rules.Key, row)
	switch {
	case opened == nil:
		return err
	case opened.ExpiresAt != row.ExpiresAt.Unix(), len(opened.Points) != row.PointCount:
		return errors.New("it was edited or added by hand: its columns disagree with its document")
	case row.ExpiresAt.After(rules.LatestExpiry(row.ID.Date)):
		return errors.New("it expires later than the policy allows")
	}
	return err
}
