package keys

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"crumbs/importers/bucket"
	"crumbs/model/ledger"
	"crumbs/pg"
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
	Key   *signing.Key
	IsNew bool // the key was made just now
}

// NewSigner takes this host's key if it may sign. A database's first key is made
// if need be, and recorded. Call it before Report, whose anchor then covers that record.
func NewSigner(ctx context.Context, db *pg.DB, path string) (s Signer, err error) {
	err = db.WithKeys(ctx, func(keys pg.Keys) (change ledger.KeyChange, err error) {
		host, err := inspectKey(path, keys)
		if err := errors.Join(err, host.Refusal()); err != nil {
			return change, err
		}
		s = Signer{Key: host.private, IsNew: host.State == NotMadeYet}
		switch {
		case s.IsNew && keys.ReadOnly:
			return change, errKeysReadOnly
		case s.IsNew:
			s.Key, err = signing.Create(path)
		}
		// A standby cannot record the first key, but it may sign with it: the ledger names no other.
		if err == nil && len(keys.Ring) == 0 && !keys.ReadOnly {
			change.Allowed = &s.Key.Public
		}
		return change, err
	})
	return s, err
}

// Prepare comes before a signed file is written to out. It saves the public key and gives
// its path. It refuses to replace anything but an earlier file of the same kind.
func (s Signer) Prepare(out, kind string, isOfKind func(start []byte) bool) (publicPath string, err error) {
	// The key's files are made first, in case out names one of them.
	publicPath, err = s.Key.SavePublicOr(filepath.Dir(out))
	return publicPath, cmp.Or(err, checkReplaceable(out, kind, isOfKind), checkReplaceable(out+signing.Suffix, "signature", signing.IsSignature))
}

// Publish writes a report to the file out, with its signature beside it.
func (s Signer) Publish(report *reports.Report, format reports.Format, out string) (*Published, error) {
	publicPath, err := s.Prepare(out, "report", reports.IsReport)
	if err != nil {
		return nil, err
	}
	content, err := s.render(report, format)
	if err != nil {
		return nil, err
	}
	if err := s.Key.Publish(out, content); err != nil {
		return nil, err
	}
	return &Published{report.Verdict, report.Compliant(), out, out + signing.Suffix, publicPath, s.Key.Public.Fingerprint, s.IsNew}, nil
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

// Upload is Publish for a folder in a bucket. The report goes last, so that it is
// never there without its signature.
func (s Signer) Upload(ctx context.Context, report *reports.Report, format reports.Format, url, name string) (*Published, error) {
	client, folder, err := bucket.Open(url)
	if err != nil {
		return nil, err
	}
	content, err := s.render(report, format)
	if err != nil {
		return nil, err
	}
	put := func(name string, content []byte) string {
		if err == nil {
			err = client.Put(ctx, folder.Join(name), func(w io.Writer) error {
				_, err := w.Write(content)
				return err
			})
		}
		return folder.Join(name).String()
	}
	published := &Published{Verdict: report.Verdict, Compliant: report.Compliant(), Fingerprint: s.Key.Public.Fingerprint, NewKey: s.IsNew}
	if published.PublicKey, err = s.Key.SavePublic(); signing.IsReadOnly(err) {
		err = nil
		published.PublicKey = put(fmt.Sprintf("signing-key.%x.pub.pem", s.Key.Public.Fingerprint[:]), signing.PEM(s.Key.Public))
	}
	published.Signature = put(name+signing.Suffix, s.Key.Sign(content))
	published.Report = put(name, content)
	if err != nil {
		return nil, err
	}
	return published, nil
}

func (s Signer) render(report *reports.Report, format reports.Format) ([]byte, error) {
	report.SignedBy = &s.Key.Public.Fingerprint
	var content bytes.Buffer
	err := reports.Write(&content, report, format)
	return content.Bytes(), err
}
