package pipeline

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"crumbs/model/ledger"
	"crumbs/reports"
	"crumbs/reports/signing"
)

// Published says where a signed report went.
type Published struct {
	Verdict     reports.Verdict    `json:"verdict"`
	Compliant   bool               `json:"compliant"`
	Report      string             `json:"report"`
	Signature   string             `json:"signature"`
	PublicKey   string             `json:"publicKey"`
	Fingerprint ledger.Fingerprint `json:"keyFingerprint"`
	NewKey      bool               `json:"newKey,omitempty"` // the key was made for this report
}

// Signer has a key that the ledger allows.
type Signer struct {
	key   *signing.Key
	isNew bool
}

// Publish writes a report to the file out, with its signature beside it.
func (s Signer) Publish(report *reports.Report, format reports.Format, out string) (*Published, error) {
	publicPath, err := s.key.SavePublicOr(filepath.Dir(out))
	if err != nil {
		return nil, err
	}
	// This comes after the key's files are made, in case out names one of them.
	if err := cmp.Or(checkReplaceable(out, "report", reports.IsReport), checkReplaceable(out+signing.Suffix, "signature", signing.IsSignature)); err != nil {
		return nil, err
	}
	report.SignedBy = &s.key.Public.Fingerprint
	var content bytes.Buffer
	if err := reports.Write(&content, report, format); err != nil {
		return nil, err
	}
	if err := s.key.Publish(out, content.Bytes()); err != nil {
		return nil, err
	}
	return &Published{report.Verdict, report.Compliant(), out, out + signing.Suffix, publicPath, s.key.Public.Fingerprint, s.isNew}, nil
}

// checkReplaceable refuses a file at path, unless it is empty or isOurs accepts its start.
func checkReplaceable(path, what string, isOurs func(start []byte) bool) error {
	info, err := os.Lstat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("write the %s: %w", what, err)
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is a folder, link or device; name a plain file for the %s", path, what)
	}
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("see whether an earlier %s would be replaced: %w", what, err)
	}
	defer file.Close()
	start, err := io.ReadAll(io.LimitReader(file, 1024))
	if err == nil && len(start) > 0 && !isOurs(start) {
		err = fmt.Errorf("%s is not a %s by crumbs, so it was left as it is; name another file, or remove that one", path, what)
	}
	return err
}
