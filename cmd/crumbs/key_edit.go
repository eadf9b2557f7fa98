package main

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"crumbs/pg"
	"crumbs/pipeline/keys"
	"crumbs/reports/signing"
)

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
