package backfill

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/gob"
	"errors"

	"crumbs/importers/roster"
	"crumbs/model/retention"
	"crumbs/model/zones"
	"crumbs/pg"
	"crumbs/pipeline/ingest"
)

var errUndecodable = errors.New("what the queue holds was not written by this version of crumbs for this database")

// codec encrypts whatever a backfill stores that may name a person.
type codec struct {
	key    retention.Key // for tokens
	cipher cipher.AEAD
}

func newCodec(secret *retention.Key) (*codec, error) {
	key := secret.Derive("backfill cipher")
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return &codec{key: secret.Derive("backfill tokens"), cipher: gcm}, err
}

// encrypt uses gob, because JSON would change a path that is not UTF-8.
func (c *codec) encrypt(value any) ([]byte, error) {
	var plain bytes.Buffer
	if err := gob.NewEncoder(&plain).Encode(value); err != nil {
		return nil, err
	}
	return c.cipher.Seal(nil, nil, plain.Bytes(), nil), nil
}

func (c *codec) decrypt(encrypted []byte, into any) error {
	plain, err := c.cipher.Open(nil, nil, encrypted, nil)
	if err != nil || gob.NewDecoder(bytes.NewReader(plain)).Decode(into) != nil {
		return errUndecodable
	}
	return nil
}

// settings are a backfill's flags, as every worker gets them.
type settings struct {
	Employee   string
	FromFolder bool
	Zone       string
	Roster     string // the file's content
}

func settingsOf(options ingest.Options) settings {
	s := settings{Employee: options.Employee, FromFolder: options.FromFolder, Roster: options.Roster.Text()}
	if options.Zone != nil {
		s.Zone = options.Zone.String()
	}
	return s
}

func (c *codec) decodeOptions(encrypted []byte) (ingest.Options, error) {
	var s settings
	err := c.decrypt(encrypted, &s)
	options := ingest.Options{Employee: s.Employee, FromFolder: s.FromFolder}
	if err == nil && s.Zone != "" {
		options.Zone, err = zones.Load(s.Zone)
	}
	if err == nil && s.Roster != "" {
		options.Roster, err = roster.Parse(s.Roster)
	}
	return options, err
}

func (c *codec) encodeBatches(batches []batch) (queued []pg.QueuedBatch, err error) {
	for _, b := range batches {
		q := pg.QueuedBatch{Attempts: sharedReads + 1, Isolated: b.isolated, Reserved: b.reserved}
		if b.isolated {
			q.Attempts = isolatedReads + 1
		}
		for _, input := range b.Inputs {
			q.Bytes += input.Bytes()
		}
		if q.Inputs, err = c.encrypt(b); err != nil {
			return nil, err
		}
		queued = append(queued, q)
	}
	return queued, nil
}
