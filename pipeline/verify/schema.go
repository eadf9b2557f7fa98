package verify

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"crumbs/model/day"
)

// compiledSchema uses a library, so that it shares no code with the import's own checks.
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
