package signing

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"os"
)

// Suffix is added to a report's path to give that of its signature.
const Suffix = ".sig"

// ErrBadSignature says that a report is not what the key's owner signed.
var ErrBadSignature = errors.New("the signature does not match: the report was changed, or signed with another key")

// Publish writes a report and its signature. Neither is ever seen half written,
// and the signature is there before the report.
func (k *Key) Publish(path string, content []byte) error {
	if err := place(os.Rename, 0o644, fileWith(path, content), fileWith(path+Suffix, k.Sign(content))); err != nil {
		return fmt.Errorf("write the report: %w", err)
	}
	return nil
}

// Sign gives the signature that belongs beside content.
func (k *Key) Sign(content []byte) []byte { return ed25519.Sign(k.private, content) }

// IsSignature says whether content could be a signature, which has no mark but its length.
func IsSignature(content []byte) bool { return len(content) == ed25519.SignatureSize }

// Verify checks what was read of the file at path against the signature beside it.
// keyPath names the public key.
func Verify(message []byte, path, keyPath string) error {
	public, err := LoadPublic(keyPath)
	if err != nil {
		return err
	}
	signature, err := os.ReadFile(path + Suffix)
	if err != nil {
		return fmt.Errorf("read the signature, which must lie beside the report: %w", err)
	}
	if !ed25519.Verify(public.Bytes[:], message, signature) {
		return ErrBadSignature
	}
	return nil
}
