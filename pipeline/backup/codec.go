package backup

import (
	"bytes"
	"cmp"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"

	"filippo.io/age"
	"github.com/klauspost/compress/zstd"

	"crumbs/model/retention"
	"crumbs/pg"
)

// These fail only for wrong options.
var (
	compressor = sync.OnceValue(func() *zstd.Encoder {
		encoder, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(workers()))
		return encoder
	})
	decompressor = sync.OnceValue(func() *zstd.Decoder {
		decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(maxRecord))
		return decoder
	})
)

func newCipher(key [32]byte) cipher.AEAD {
	block, _ := aes.NewCipher(key[:]) // fails only for a key of the wrong size
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// CheckRecipients gives them in order, each once. Its error quotes nothing, as a
// private key may have been given by mistake.
func CheckRecipients(texts []string) ([]string, error) {
	var recipients []string
	for _, text := range texts {
		recipients = append(recipients, strings.TrimSpace(text))
	}
	recipients = slices.Compact(slices.Sorted(slices.Values(recipients)))
	if _, _, err := newPacker(recipients); err != nil {
		return nil, errors.New("--encrypt-to takes the public key that age-keygen prints, which starts with age1")
	}
	return recipients, nil
}

// ReadIdentities reads a file of private keys.
func ReadIdentities(path string) ([]age.Identity, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		// The path may be a private key that was given in place of its file.
		return nil, fmt.Errorf("read the file that --identity names: %w", errors.Unwrap(err))
	}
	identities, err := age.ParseIdentities(bytes.NewReader(bytes.TrimPrefix(text, []byte("\ufeff"))))
	if err != nil {
		return nil, errors.New("--identity takes the file that age-keygen writes, which has a line that starts with AGE-SECRET-KEY-")
	}
	return identities, nil
}

// packer makes and opens the bodies of one file. A result is valid until the next call.
type packer struct {
	cipher             cipher.AEAD // nil in the clear
	compressed, result []byte
}

// newPacker also gives the file's first record. Once the file is written, only that has its key.
func newPacker(recipients []string) (*packer, record, error) {
	if len(recipients) == 0 {
		return &packer{}, record{}, nil
	}
	parsed, err := age.ParseRecipients(strings.NewReader(strings.Join(recipients, "\n"))) //nolint:staticcheck // the keys that people have are X25519 ones, and this takes post-quantum ones too
	if err != nil || len(parsed) != len(recipients) {
		return nil, record{}, errors.New("the backup's recipients cannot be read; give --encrypt-to again")
	}
	var (
		key     [32]byte
		wrapped bytes.Buffer
	)
	rand.Read(key[:])
	w, err := age.Encrypt(&wrapped, parsed...)
	if err != nil {
		return nil, record{}, err
	}
	_, err = w.Write(key[:])
	err = cmp.Or(err, w.Close())
	return &packer{cipher: newCipher(key)}, record{body: wrapped.Bytes()}, err
}

func openPacker(first record, identities []age.Identity) (*packer, error) {
	if len(first.body) == 0 {
		return &packer{}, nil
	} else if len(identities) == 0 {
		return nil, errors.New("the backup is encrypted; give the file with its private key as --identity")
	}
	var key [32]byte
	r, err := age.Decrypt(bytes.NewReader(first.body), identities...)
	if err == nil {
		_, err = io.ReadFull(r, key[:])
	}
	if err != nil {
		return nil, errors.New("the backup is encrypted to another key than those in --identity")
	}
	return &packer{cipher: newCipher(key)}, nil
}

func (p *packer) pack(tuples pg.Tuple) []byte {
	if p.compressed = compressor().EncodeAll(tuples, p.compressed[:0]); p.cipher == nil {
		return p.compressed
	}
	p.result = p.cipher.Seal(p.result[:0], nil, p.compressed, nil)
	return p.result
}

func (p *packer) unpack(body []byte) (_ pg.Tuple, err error) {
	if p.cipher != nil {
		if p.compressed, err = p.cipher.Open(p.compressed[:0], nil, body, nil); err != nil {
			return nil, errDamaged
		}
		body = p.compressed
	}
	if p.result, err = decompressor().DecodeAll(body, p.result[:0]); err != nil {
		return nil, errDamaged
	}
	return p.result, nil
}

// label is the header of a day's record: what the server needs to apply the rules
// to a day that it cannot read.
type label struct {
	Person    retention.Person
	ExpiresAt int64
	Version   uint64
	// Intact says that the row passed its check when it was copied.
	Intact bool
}

func labelOf(rules *retention.Rules, row *pg.DumpedDay) label {
	return label{Person: rules.Person(row.ID.Employee), ExpiresAt: rules.ExpiredAt(row.ExpiresAt, row.CutAt).Unix(), Version: row.Version}
}

func (l label) group() retention.DayGroup {
	return retention.DayGroup{Days: 1, ExpiresAt: l.ExpiresAt, Person: l.Person}
}

// labeller encrypts labels with the database's secret, and ties each to its body.
type labeller struct{ cipher cipher.AEAD }

func newLabeller(key *retention.Key) labeller {
	return labeller{newCipher(key.Derive("backup labels"))}
}

func (l labeller) attach(plain label, body []byte) record {
	text, _ := binary.Append(nil, binary.BigEndian, plain) // fails only for a type without a fixed size
	return record{l.cipher.Seal(nil, nil, text, body), body}
}

func (l labeller) read(r record) (plain label, err error) {
	text, err := l.cipher.Open(nil, nil, r.header, r.body)
	if err == nil {
		_, err = binary.Decode(text, binary.BigEndian, &plain)
	}
	if err != nil {
		return plain, errDamaged
	}
	return plain, nil
}
