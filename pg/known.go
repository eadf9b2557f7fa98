package pg

import (
	"bytes"
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"crumbs/model/retention"
)

// Known is an input whose days are all stored, so that it need not be read again.
type Known struct {
	Token      retention.Token
	ValidUntil time.Time
	Result     []byte // JSON: the counts that reading it again would give
}

// Recall gives those of the tokens that are known and still valid.
func (db *DB) Recall(ctx context.Context, tokens []retention.Token) (map[retention.Token]Known, error) {
	keys := make([][16]byte, len(tokens))
	for i, token := range tokens {
		keys[i] = token
	}
	found := map[retention.Token]Known{}
	var known Known
	err := db.with(ctx, func(conn *pgx.Conn) error {
		return forEach(ctx, conn, `
			SELECT token, valid_until, result FROM crumbs.known_inputs
			WHERE token = ANY($1) AND valid_until > clock_timestamp()`,
			[]any{keys}, []any{(*[16]byte)(&known.Token), &known.ValidUntil, &known.Result}, func() error {
				found[known.Token] = known
				return nil
			})
	})
	return found, err
}

// Remember stores inputs whose days were committed earlier. If a crash loses them, they are just read again.
func (db *DB) Remember(ctx context.Context, inputs []Known) error {
	steps := lazyImportSteps()
	steps.Queue(insertKnown, knownColumns(inputs)...)
	return db.with(ctx, func(conn *pgx.Conn) error { return conn.SendBatch(ctx, steps).Close() })
}

const insertKnown = `
	INSERT INTO crumbs.known_inputs (token, valid_until, result)
	SELECT token, valid_until, result::json FROM unnest($1::uuid[], $2::timestamptz[], $3::text[]) AS given (token, valid_until, result)
	ON CONFLICT DO NOTHING`

// knownColumns gives the arguments of insertKnown.
func knownColumns(inputs []Known) []any {
	// In one order, so that two imports of the same files cannot deadlock.
	slices.SortFunc(inputs, func(a, b Known) int { return bytes.Compare(a.Token[:], b.Token[:]) })
	var (
		tokens  [][16]byte
		until   []time.Time
		results []string
	)
	for _, input := range inputs {
		tokens, until, results = append(tokens, input.Token), append(until, input.ValidUntil), append(results, string(input.Result))
	}
	return []any{tokens, until, results}
}
