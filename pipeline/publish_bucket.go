package pipeline

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"crumbs/importers/bucket"
	"crumbs/reports"
	"crumbs/reports/signing"
)

// upload is Publish for a folder in a bucket. The report goes last, so that it is
// never there without its signature.
func (s Signer) upload(ctx context.Context, report *reports.Report, format reports.Format, url, name string) (*Published, error) {
	client, folder, err := bucket.Open(url)
	if err != nil {
		return nil, err
	}
	report.SignedBy = &s.key.Public.Fingerprint
	var content bytes.Buffer
	if err := reports.Write(&content, report, format); err != nil {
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
	published := &Published{Verdict: report.Verdict, Compliant: report.Compliant(), Fingerprint: s.key.Public.Fingerprint, NewKey: s.isNew}
	if published.PublicKey, err = s.key.SavePublic(); signing.IsReadOnly(err) {
		err = nil
		published.PublicKey = put(fmt.Sprintf("signing-key.%x.pub.pem", s.key.Public.Fingerprint[:]), signing.PEM(s.key.Public))
	}
	published.Signature = put(name+signing.Suffix, s.key.Sign(content.Bytes()))
	published.Report = put(name, content.Bytes())
	if err != nil {
		return nil, err
	}
	return published, nil
}
