package main

import (
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"crumbs/model/ledger"
)

func signingKeyFlag(command *cobra.Command, into *string) {
	command.Flags().StringVar(into, "signing-key", "", "`FILE` of the key that signs reports (default: in the data folder)")
	asSettings(command.Flags(), "signing-key")
}

func (a *app) signingKeyPath(given string) (string, error) {
	if given != "" {
		return given, nil
	}
	dir, err := a.dataFolder()
	return filepath.Join(dir, "signing-key.pem"), err
}

// writeSignature ends the result of a report or an export.
func writeSignature(w io.Writer, signature, publicKey string, fingerprint ledger.Fingerprint, keyIsNew bool) {
	fieldLine(w, "Signature", "%s", signature)
	fieldLine(w, "Public key", "%s", publicKey)
	fieldLine(w, "Fingerprint", "%s", fingerprint)
	if keyIsNew {
		fmt.Fprintln(w, "The signing key is new. Back it up: from now on, reports of this database need it.")
	}
}
