package signing

import (
	"crypto/ed25519"
	"crypto/sha256"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"crumbs/model/ledger"
)

// PublicPath is where the public half of a private key lies: key.pub.pem for key.pem.
func PublicPath(keyPath string) string { return strings.TrimSuffix(keyPath, ".pem") + ".pub.pem" }

// LoadPublic reads a public key's file.
func LoadPublic(path string) (ledger.PublicKey, error) {
	der, err := readPEM(path)
	if err != nil {
		return ledger.PublicKey{}, err
	}
	parsed, _ := x509.ParsePKIXPublicKey(der)
	public, ok := parsed.(ed25519.PublicKey)
	if !ok {
		return ledger.PublicKey{}, fmt.Errorf("%s is not an Ed25519 public key in PEM; give the file that ends in .pub.pem", path)
	}
	return publicKey(public), nil
}

// PEM is the content of a public key's file.
func PEM(key ledger.PublicKey) []byte {
	return pem.EncodeToMemory(&pem.Block{Type: "PUBLIC KEY", Bytes: publicDER(key.Bytes[:])})
}

func publicKey(public ed25519.PublicKey) ledger.PublicKey {
	sum := sha256.Sum256(publicDER(public))
	return ledger.PublicKey{Fingerprint: ledger.Fingerprint(sum[:]), Bytes: ledger.Ed25519(public)}
}

func publicDER(public ed25519.PublicKey) []byte {
	der, _ := x509.MarshalPKIXPublicKey(public) // it fails only for an unknown type of key
	return der
}

// SavePublic puts the public half at PublicPath, and gives that path. Another key
// that was there is kept under a name with its fingerprint.
func (k *Key) SavePublic() (string, error) {
	path := PublicPath(k.path)
	if other, err := LoadPublic(path); err == nil && other != k.Public {
		if _, err := archive(k.path, other); err != nil {
			return "", err
		}
	}
	return path, savePublic(path, k.Public)
}

// SavePublicOr is SavePublic, but uses folder if the key's own is read-only.
func (k *Key) SavePublicOr(folder string) (string, error) {
	path, err := k.SavePublic()
	if IsReadOnly(err) {
		return archive(filepath.Join(folder, filepath.Base(k.path)), k.Public)
	}
	return path, err
}

// IsReadOnly reports whether err says that a key's folder cannot be written to.
func IsReadOnly(err error) bool {
	return errors.Is(err, syscall.EROFS) || errors.Is(err, fs.ErrPermission)
}

// archive saves a public key beside keyPath, under a name that no other key gets.
func archive(keyPath string, key ledger.PublicKey) (string, error) {
	path := fmt.Sprintf("%s.%x.pub.pem", strings.TrimSuffix(keyPath, ".pem"), key.Fingerprint[:])
	return path, savePublic(path, key)
}

func savePublic(path string, key ledger.PublicKey) error {
	if saved, err := LoadPublic(path); err == nil && saved == key {
		return nil
	}
	if err := place(os.Rename, 0o644, fileWith(path, PEM(key))); err != nil {
		return fmt.Errorf("save the public key: %w", err)
	}
	return nil
}
