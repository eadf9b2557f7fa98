package day

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

const maxEmailBytes = 254

// The domain may lack a dot, as in e-123@local.
var emailPattern = regexp.MustCompile("^[\\w!#$%&'*+/=?^`{|}~-]+(\\.[\\w!#$%&'*+/=?^`{|}~-]+)*" +
	`@[[:alnum:]]([[:alnum:]-]{0,61}[[:alnum:]])?(\.[[:alnum:]]([[:alnum:]-]{0,61}[[:alnum:]])?)*$`)

func validEmail(text string) bool {
	const maxLocalBytes = 64
	return len(text) <= maxEmailBytes && strings.IndexByte(text, '@') <= maxLocalBytes && emailPattern.MatchString(text)
}

func isText(value []byte) bool { return len(value) > 0 && value[0] == '"' }

// asText gives false for what is no string, or one that PostgreSQL cannot hold.
func asText(value []byte) (string, bool) {
	text, err := jsontext.AppendUnquote(nil, value)
	return string(text), err == nil && storable(string(text))
}

func asNumber(value []byte) (float64, bool) {
	n, err := strconv.ParseFloat(string(value), 64)
	return n, err == nil
}

// asSeconds also takes 1.5e9 and 1500000000.0: JavaScript has one number type.
func asSeconds(value []byte) (int64, bool) {
	n, ok := asNumber(value)
	return int64(n), ok && n >= 0 && n <= 1<<53 && n == math.Trunc(n)
}

// asFields gives the members of an object.
func asFields(value []byte) (fields []Field, ok bool) {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(value), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return nil, false
	}
	for decoder.PeekKind() == '"' {
		token, err := decoder.ReadToken()
		if err != nil {
			return nil, false
		}
		name := token.String()
		member, err := decoder.ReadValue()
		if err != nil {
			return nil, false
		}
		fields = append(fields, Field{name, bytes.Clone(member)})
	}
	return fields, true
}
