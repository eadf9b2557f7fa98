package signing

import (
	"cmp"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"io"
	"os"

	"crumbs/model/ledger"
)

// PublishPrivate is Publish for a file that only its owner may read, and that may not fit in
// memory. So it signs the SHA-256 of the file. Both files stay in draftDir until record has
// taken that hash.
func (k *Key) PublishPrivate(path, draftDir string, write func(io.Writer) error, record func(ledger.Hash) error) error {
	sum := sha256.New()
	return placeFrom(draftDir, os.Rename, 0o600,
		file{path, func(w io.Writer) error { return write(io.MultiWriter(w, sum)) }},
		file{path + Suffix, func(w io.Writer) error {
			_, err := w.Write(ed25519.Sign(k.private, sum.Sum(nil)))
			return cmp.Or(err, record(ledger.Hash(sum.Sum(nil))))
		}})
}

// HashOf gives the SHA-256 of a file's content.
func HashOf(content io.Reader) (ledger.Hash, error) {
	sum := sha256.New()
	if _, err := io.Copy(sum, content); err != nil {
		return ledger.Hash{}, fmt.Errorf("read the package: %w", err)
	}
	return ledger.Hash(sum.Sum(nil)), nil
}
