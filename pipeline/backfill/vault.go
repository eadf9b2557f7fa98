package backfill

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/gob"
	"errors"

	"crumbs/importers/roster"
	"crumbs/model/outcome"
	"crumbs/model/retention"
	"crumbs/model/zones"
	"crumbs/pg"
	"crumbs/pipeline/ingest"
)

var errSealed = errors.New("what the queue holds was not written by this version of crumbs for this database")

// vault encrypts whatever a backfill stores that may name a person.
type vault struct {
	key    retention.Key // for tokens
	cipher cipher.AEAD
}

func newVault(secret *retention.Key) (*vault, error) {
	key := secret.Derive("backfill cipher")
	block, err := aes.NewCipher(key[:])
	if err != nil {
		return nil, err
	}
	gcm, err := cipher.NewGCMWithRandomNonce(block)
	return &vault{key: secret.Derive("backfill tokens"), cipher: gcm}, err
}

// seal uses gob, because JSON would change a path that is not UTF-8.
func (v *vault) seal(value any) ([]byte, error) {
	var plain bytes.Buffer
	err := gob.NewEncoder(&plain).Encode(value)
	return v.cipher.Seal(nil, nil, plain.Bytes(), nil), err
}

func (v *vault) open(sealed []byte, into any) error {
	plain, err := v.cipher.Open(nil, nil, sealed, nil)
	if err != nil || gob.NewDecoder(bytes.NewReader(plain)).Decode(into) != nil {
		return errSealed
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

func (v *vault) optionsOf(sealed []byte) (ingest.Options, error) {
	var s settings
	err := v.open(sealed, &s)
	options := ingest.Options{Employee: s.Employee, FromFolder: s.FromFolder}
	if err == nil && s.Zone != "" {
		options.Zone, err = zones.Load(s.Zone)
	}
	if err == nil && s.Roster != "" {
		options.Roster, err = roster.Parse(s.Roster)
	}
	return options, err
}

func (v *vault) jobsOf(batches []batch) (jobs []pg.Job, err error) {
	for _, b := range batches {
		job := pg.Job{Tries: b.tries, Reserved: b.reserved}
		for _, input := range b.Inputs {
			job.Bytes += input.Size
		}
		if job.Inputs, err = v.seal(b); err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

// resultOf leaves the tally in the clear, as the ledger will have it.
func (v *vault) resultOf(summary ingest.Summary) (result pg.JobResult, err error) {
	result.Tally, summary.Tally = summary.Tally, outcome.Tally{}
	result.Details, err = v.seal(summary)
	return result, err
}

func (v *vault) summaryOf(result pg.JobResult) (summary ingest.Summary, err error) {
	err = v.open(result.Details, &summary)
	summary.Tally = result.Tally
	return summary, err
}
