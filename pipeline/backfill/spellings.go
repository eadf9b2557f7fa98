package backfill

import (
	"context"
	"errors"

	"crumbs/model/day"
	"crumbs/pg"
	"crumbs/pipeline/ingest"
)

var errSpellingEdited = errors.New("the backfill's queue was changed by hand")

// spellingsOf lets all batches of a backfill check ids for lost zeros as one import
// does. The queue gets no id: only a keyed hash of one without its zeros, and their counts.
func (p *process) spellingsOf(backfill pg.BackfillID) *ingest.Spellings {
	const ofTrail, ofPhone = 0, 1 // the byte before the counts
	return &ingest.Spellings{Share: func(ctx context.Context, add ingest.Spelling, known int) (all []ingest.Spelling, err error) {
		bare, zeros := day.SplitZeros(add.ID)
		encoded := append([]byte{ofTrail}, zeros...)
		if add.FromPhone {
			encoded[0] = ofPhone
		}
		token := p.codec.key.Token([]byte("spelling"), []byte(day.SpellingKey(add.ID)))
		stored, err := p.queue.DB.AddSpelling(ctx, backfill, token, encoded, known)
		if err != nil {
			return nil, err
		}
		for _, encoded := range stored {
			if len(encoded) == 0 {
				return nil, errSpellingEdited
			}
			all = append(all, ingest.Spelling{ID: day.JoinZeros(bare, encoded[1:]), FromPhone: encoded[0] == ofPhone})
		}
		return all, nil
	}}
}
