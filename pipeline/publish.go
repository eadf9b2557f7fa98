package pipeline

import (
	"bytes"

	"crumbs/reports"
	"crumbs/reports/signing"
)

// Published says where a signed report went.
type Published struct {
	Verdict     reports.Verdict `json:"verdict"`
	Compliant   bool            `json:"compliant"`
	Report      string          `json:"report"`
	Signature   string          `json:"signature"`
	PublicKey   string          `json:"publicKey"`
	Fingerprint string          `json:"keyFingerprint"`
}

// Publish writes a report to the file out, with its signature beside it.
func Publish(report *reports.Report, format reports.Format, out, keyPath string) (*Published, error) {
	key, err := signing.LoadOrCreate(keyPath)
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	if err := reports.Write(&content, report, format); err != nil {
		return nil, err
	}
	if err := key.Publish(out, content.Bytes()); err != nil {
		return nil, err
	}
	return &Published{report.Verdict, report.Compliant(), out, out + signing.Suffix, key.PublicPath(), key.Fingerprint()}, nil
}
