package pipeline

import (
	"bufio"
	"fmt"
	"io"
	"os"

	"crumbs/pipeline/export"
	"crumbs/pipeline/verify"
	"crumbs/reports"
	"crumbs/reports/signing"
)

// SignedFile is a report or a package that was read back.
type SignedFile struct {
	// Message is what its signature is of: a report's bytes, or a package's hash.
	Message []byte
	Anchor  verify.Anchor
	// NoAnchor says why the Anchor could not be read.
	NoAnchor error
}

// ReadSigned reads a report or a package. It does not check the signature.
func ReadSigned(path string) (signed SignedFile, err error) {
	file, err := os.Open(path)
	if err != nil {
		return signed, fmt.Errorf("read the report: %w", err)
	}
	defer file.Close()
	content := bufio.NewReader(file)
	if start, _ := content.Peek(1024); !export.IsPackage(start) { // an error comes up again below
		if signed.Message, err = io.ReadAll(content); err != nil {
			return signed, fmt.Errorf("read the report: %w", err)
		}
		signed.Anchor.Database, signed.Anchor.Head, signed.NoAnchor = reports.Anchor(signed.Message)
		return signed, nil
	}
	sum, err := signing.HashOf(content)
	if err != nil {
		return signed, err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	about, unread := export.ReadAbout(file, size)
	return SignedFile{sum[:], verify.Anchor{Database: about.Database, Head: about.LedgerHead, Package: &sum}, unread}, err
}
