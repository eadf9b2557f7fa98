package gateway

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"crumbs/importers"
)

const (
	// Start is the sequence before the first change.
	Start = "0"
	// maxPageBytes ends a page of large documents early, so that memory stays flat.
	maxPageBytes = 32 << 20
	// maxReplyBytes leaves room for a last document that is far over the limit.
	maxReplyBytes = maxPageBytes + 4*importers.MaxDocumentBytes
)

// Page is a stretch of the feed. One without rows is its end.
type Page struct {
	Rows []Row
	Next string // the sequence to go on from; its form is the gateway's own affair
}

// Row is the latest change of one document.
type Row struct {
	Sequence     string
	ID, Revision string
	Deleted      bool
	JSON         []byte // the row as it came, on one line
}

// Query chooses a page.
type Query struct {
	Since     string
	Limit     int
	Documents bool // with their bodies
}

// Changes fetches one page.
func (g *Gateway) Changes(ctx context.Context, query Query) (page Page, err error) {
	address := g.keyspace.JoinPath("_changes")
	values := url.Values{"since": {query.Since}, "limit": {strconv.Itoa(query.Limit)}}
	if query.Documents {
		values.Set("include_docs", "true")
	}
	address.RawQuery = values.Encode()
	err = g.get(ctx, address, func(body io.Reader) (err error) {
		page, err = readPage(io.LimitReader(body, maxReplyBytes))
		if len(page.Rows) > 0 && page.Next == query.Since {
			return errForeignReply // it would never end
		}
		return err
	})
	return page, err
}

// IsBehind reports whether the gateway has yet to reach a sequence that it once
// gave, as after a restore of its bucket. Asked for what follows that sequence, it
// would pass over its new changes. The answer is false if the gateway does not say.
func (g *Gateway) IsBehind(ctx context.Context, sequence uint64) bool {
	database, _, _ := strings.Cut(path.Base(g.keyspace.Path), ".")
	var info struct {
		Newest *uint64 `json:"update_seq"`
	}
	err := g.get(ctx, g.keyspace.JoinPath("..", database+"/"), func(body io.Reader) error {
		if json.UnmarshalRead(io.LimitReader(body, 1<<20), &info) != nil {
			return errForeignReply
		}
		return nil
	})
	return err == nil && info.Newest != nil && *info.Newest < sequence
}

// What is wrong within a document is for its reader to say, and must not cost the page.
var lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

func readPage(body io.Reader) (Page, error) {
	page, err := decodePage(jsontext.NewDecoder(body, lenient))
	malformed := errors.As(err, new(*jsontext.SyntacticError)) || errors.As(err, new(*json.SemanticError))
	if malformed && !errors.Is(err, io.ErrUnexpectedEOF) || err == nil && page.Next == "" {
		err = errForeignReply
	}
	return page, err
}

func decodePage(d *jsontext.Decoder) (page Page, err error) {
	if err := expect(d, '{'); err != nil {
		return page, err
	}
	for d.PeekKind() != '}' {
		name, err := d.ReadToken()
		if err != nil {
			return page, err
		}
		switch name.String() {
		case "results":
			if full, err := page.decodeRows(d); full || err != nil {
				return page, err
			}
		case "last_seq":
			value, err := d.ReadValue()
			if page.Next = sequenceOf(value); err != nil {
				return page, err
			}
		default:
			if err := d.SkipValue(); err != nil {
				return page, err
			}
		}
	}
	return page, nil
}

func (p *Page) decodeRows(d *jsontext.Decoder) (full bool, err error) {
	if err := expect(d, '['); err != nil {
		return false, err
	}
	for d.PeekKind() != ']' {
		text, err := d.ReadValue()
		if err != nil {
			return false, err
		}
		var row struct {
			Sequence jsontext.Value `json:"seq"`
			ID       string         `json:"id"`
			Deleted  bool           `json:"deleted"`
			Changes  jsontext.Value `json:"changes"`
		}
		if err := json.Unmarshal(text, &row, lenient); err != nil {
			return false, err
		}
		p.Next = sequenceOf(row.Sequence)
		p.Rows = append(p.Rows, Row{p.Next, row.ID, string(row.Changes), row.Deleted, bytes.ReplaceAll(text, []byte{'\n'}, []byte{' '})})
		if d.InputOffset() >= maxPageBytes {
			return true, nil
		}
	}
	return false, expect(d, ']')
}

func expect(d *jsontext.Decoder, kind jsontext.Kind) error {
	token, err := d.ReadToken()
	if err == nil && token.Kind() != kind {
		return errForeignReply
	}
	return err
}

// sequenceOf takes a number or a string.
func sequenceOf(value jsontext.Value) string { return strings.Trim(string(value), `"`) }
