// Package signing gives report files a detached Ed25519 signature, in forms that
// OpenSSL reads, so that an auditor can check one without crumbs.
package signing

import (
	"crypto/ed25519"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"crumbs/model/ledger"
)

// Key signs reports.
type Key struct {
	Public ledger.PublicKey
	// Exposed says that any user can read the key's file, or that others can change it.
	Exposed bool

	private ed25519.PrivateKey
	path    string
}

func newKey(path string, private ed25519.PrivateKey) *Key {
	return &Key{Public: publicKey(private.Public().(ed25519.PublicKey)), private: private, path: path}
}

// Load reads the private key at path. If there is none, the error is fs.ErrNotExist.
func Load(path string) (*Key, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("read the signing key: %w", err)
	} else if info.IsDir() {
		return nil, fmt.Errorf("the signing key %s is a folder; name a file", path)
	}
	der, err := readPEM(path)
	if err != nil {
		return nil, err
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(der)
	private, ok := parsed.(ed25519.PrivateKey)
	if !ok {
		return nil, fmt.Errorf("%s is not an unencrypted Ed25519 private key in PEM; check --signing-key, or move the file away if it is a damaged key", path)
	}
	key := newKey(path, private)
	// The group may read it, which is how containers are given secrets.
	key.Exposed = info.Mode().Perm()&0o026 != 0
	return key, nil
}

// Create makes a key at path. Processes that do so at once end up with the same key.
func Create(path string) (*Key, error) {
	// Unlike a rename, a link fails where another process was first.
	if err := generate(path, os.Link); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, fmt.Errorf("create the signing key: %w", err)
	}
	return Load(path)
}

// Replace puts a new key in k's file, and keeps k's public half beside it.
func (k *Key) Replace() (*Key, error) {
	info, err := os.Stat(k.path)
	if err == nil {
		_, err = archive(k.path, k.Public)
	}
	if err == nil {
		err = generate(k.path, func(draft, path string) error {
			// A service must still be able to read a key that root has replaced.
			owner := info.Sys().(*syscall.Stat_t)
			if err := errors.Join(os.Chown(draft, int(owner.Uid), int(owner.Gid)), os.Chmod(draft, k.safeMode(info))); err != nil {
				return err
			}
			return os.Rename(draft, path)
		})
	}
	if err != nil {
		return nil, fmt.Errorf("replace the signing key: %w", err)
	}
	return Load(k.path)
}

// safeMode gives a new key the mode of the old one, unless that left it exposed.
func (k *Key) safeMode(old fs.FileInfo) fs.FileMode {
	if k.Exposed {
		return 0o600
	}
	return old.Mode().Perm()
}

func generate(path string, move func(from, to string) error) error {
	_, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		return err
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return place(move, 0o600, fileWith(path, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})))
}

// readPEM gives nothing for a file that is not PEM.
func readPEM(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the key: %w", err)
	}
	if block, _ := pem.Decode(text); block != nil {
		return block.Bytes, nil
	}
	return nil, nil
}
