package main

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/model/ledger"
	"crumbs/pg"
	"crumbs/pipeline/keys"
	"crumbs/reports/signing"
)

func (a *app) keyCommand() *cobra.Command {
	return parentCommand("key", "Show or change the keys that may sign reports",
		a.keyShowCommand(), a.keyAddCommand(), a.keyRotateCommand(), a.keyRetireCommand())
}

func (a *app) keyShowCommand() *cobra.Command {
	var keyPath string
	command := &cobra.Command{
		Use:   "show [FINGERPRINT]",
		Short: "Show this host's key, and all keys that may sign",
		Long: `Show says whether this host's key can sign reports, and lists every key that is
allowed or retired. Given a fingerprint, it prints that public key.`,
		Example: `  crumbs key show
  crumbs key show 3f9c01aa 77d2e4b0 5c18f6a3 90be42d7 > earlier.pub.pem`,
		ValidArgsFunction: cobra.NoFileCompletions,
		Args:              cobra.ArbitraryArgs, // a fingerprint is printed with spaces
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 0 {
				return a.showPublicKey(command.Context(), args)
			}
			return a.listKeys(command.Context(), keyPath)
		},
	}
	signingKeyFlag(command, &keyPath)
	return command
}

func (a *app) listKeys(ctx context.Context, keyPath string) error {
	path, err := a.signingKeyPath(keyPath)
	if err != nil {
		return err
	}
	return a.showJob(ctx, func(ctx context.Context, db *pg.DB) (result, error) {
		list, err := keys.List(ctx, db, path)
		return keysResult{list}, err
	})
}

type keysResult struct{ keys.Listing }

func (r keysResult) write(w io.Writer) {
	switch host := r.Host; {
	case host.Refusal() != nil:
		fmt.Fprintf(w, "This host cannot sign: %s.\n", host.Refusal())
	case host.State == keys.NotMadeYet:
		fmt.Fprintf(w, "There is no key yet. The first signed report makes %s.\n", host.Path)
	default:
		fmt.Fprintf(w, "Signing key: %s\nFingerprint: %s\n", host.Path, host.Fingerprint)
		if host.State == keys.Unrecorded {
			fmt.Fprintln(w, "The ledger has no key yet. The next signed report records this one.")
		}
	}
	if len(r.Keys) > 0 {
		fmt.Fprintln(w, "\nKeys in the ledger:")
	}
	for _, key := range r.Keys {
		if key.RetiredAt.IsZero() {
			fmt.Fprintf(w, "  %s  allowed since %s\n", key.Fingerprint, moment(key.AllowedAt))
		} else {
			fmt.Fprintf(w, "  %s  retired since %s\n", key.Fingerprint, moment(key.RetiredAt))
		}
	}
}

func (a *app) showPublicKey(ctx context.Context, args []string) error {
	fingerprint, err := parseFingerprint(args)
	if err != nil {
		return err
	}
	return a.showJob(ctx, func(ctx context.Context, db *pg.DB) (result, error) {
		key, err := keys.Find(ctx, db, fingerprint)
		if err != nil {
			return nil, err
		}
		return publicKeyResult{key, string(signing.PEM(key.PublicKey))}, nil
	})
}

type publicKeyResult struct {
	ledger.RecordedKey
	PEM string `json:"pem"`
}

func (r publicKeyResult) write(w io.Writer) { fmt.Fprint(w, r.PEM) }

// parseFingerprint takes a fingerprint as it is printed, with or without quotes.
func parseFingerprint(args []string) (fingerprint ledger.Fingerprint, err error) {
	if fingerprint.UnmarshalText([]byte(strings.Join(args, ""))) != nil {
		err = usagef("a fingerprint is 32 hexadecimal digits, as `crumbs key show` lists them")
	}
	return fingerprint, err
}
