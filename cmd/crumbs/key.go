package main

import (
	"context"
	"fmt"
	"io"
	"path/filepath"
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

func (a *app) keyAddCommand() *cobra.Command {
	var keyPath string
	command := &cobra.Command{
		Use:   "add [PUBLIC-KEY-FILE]",
		Short: "Allow a further host's key to sign",
		Long: `Add allows this host's key to sign the database's reports, and makes the key if
the host has none. Given the file of another host's public key, it allows that
one instead.`,
		Example: `  crumbs key add --yes
  crumbs key add standby.pub.pem --yes`,
		Args: arguments("a file", 0, 1),
	}
	signingKeyFlag(command, &keyPath)
	return a.asKeyEdit(command, func(args []string) (keys.Edit, error) {
		if len(args) == 1 {
			return keys.AddPublic(args[0]), nil
		}
		path, err := a.signingKeyPath(keyPath)
		return keys.AddHost(path), err
	})
}

func (a *app) keyRotateCommand() *cobra.Command {
	var keyPath string
	command := &cobra.Command{
		Use:   "rotate",
		Short: "Replace this host's key, or one that is lost",
		Long: `Rotate gives this host a new key and retires its old one. The old private key is
destroyed. Its public key is kept, so earlier reports can still be checked.`,
		Example: `  crumbs key rotate
  crumbs key rotate --yes`,
	}
	signingKeyFlag(command, &keyPath)
	return a.asKeyEdit(command, func([]string) (keys.Edit, error) {
		path, err := a.signingKeyPath(keyPath)
		return keys.Rotate(path), err
	})
}

func (a *app) keyRetireCommand() *cobra.Command {
	return a.asKeyEdit(&cobra.Command{
		Use:   "retire FINGERPRINT",
		Short: "Stop a key from signing",
		Long: `Retire stops a key from signing, such as that of a host that is gone. Its
reports can still be checked, and "crumbs key add" allows it again.`,
		Example:           `  crumbs key retire 3f9c01aa 77d2e4b0 5c18f6a3 90be42d7 --yes`,
		Args:              arguments("a fingerprint", 1, unlimited), // it is printed with spaces
		ValidArgsFunction: cobra.NoFileCompletions,
	}, func(args []string) (keys.Edit, error) {
		fingerprint, err := parseFingerprint(args)
		return keys.Retire(fingerprint), err
	})
}

// asKeyEdit makes a command preview an edit, or apply it with --yes.
func (a *app) asKeyEdit(command *cobra.Command, editOf func(args []string) (keys.Edit, error)) *cobra.Command {

	command.RunE = func(command *cobra.Command, args []string) error {
		edit, err := editOf(args)
		if err != nil {
			return err
		}
		run := keys.Apply
		if a.isPreview() {
			run = keys.Preview
		}
		return a.showJob(command.Context(), func(ctx context.Context, db *pg.DB) (result, error) {
			plan, err := run(ctx, db, edit)
			return keyEditResult{a.isPreview(), plan}, err
		})
	}
	return command
}

type keyEditResult struct {
	DryRun bool `json:"dryRun"`
	keys.Plan
}

func (r keyEditResult) nothingToDo() bool { return r.Plan == (keys.Plan{}) }

func (r keyEditResult) write(w io.Writer) {
	if r.nothingToDo() {
		fmt.Fprintln(w, "That is already so; `crumbs key show` lists the keys.")
	}
	if r.NewKey != "" {
		fmt.Fprintf(w, "%s a new signing key, %s.\n", tense(r.DryRun, "Would make", "Made"), r.NewKey)
	}
	if r.Allowed != nil {
		fmt.Fprintf(w, "%s the key %s.\n", tense(r.DryRun, "Would allow", "Allowed"), r.Allowed.Fingerprint)
	}
	if r.Retired != nil {
		fmt.Fprintf(w, "%s the key %s. To check its reports, `crumbs key show %x` prints its public key.\n",
			tense(r.DryRun, "Would retire", "Retired"), r.Retired.Fingerprint, r.Retired.Fingerprint[:])
	}
	if r.NewKey != "" && !r.DryRun {
		fmt.Fprintf(w, "Back the key up, and give your auditor %s.\n", signing.PublicPath(r.NewKey))
	}
}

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
