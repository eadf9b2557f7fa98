package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"

	"crumbs/pg"
)

const (
	exitDone         = 0
	exitFailed       = 1
	exitUsage        = 2
	exitSomeRejected = 3
	exitNotCompliant = 4
)

// exitError ends the program with a code. Without a cause it is silent, for a
// command whose result has already said why.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string { return fmt.Sprint(e.cause) }

var (
	errSomeRejected = exitError{code: exitSomeRejected}
	errNotCompliant = exitError{code: exitNotCompliant}
)

func wrongUsage(cause error) error {
	if cause == nil {
		return nil
	}
	return exitError{exitUsage, cause}
}

func usagef(format string, args ...any) error { return wrongUsage(fmt.Errorf(format, args...)) }

var (
	wordWithAt  = regexp.MustCompile(`[^\s"]+@[^\s"]+`)
	brewFormula = regexp.MustCompile(`^postgresql@\d+$`)
)

// withoutLogins words an error. Those about flags and paths quote what was
// typed, which may be an email address or a URL with a password.
func withoutLogins(err error) string {
	return wordWithAt.ReplaceAllStringFunc(err.Error(), func(word string) string {
		if brewFormula.MatchString(word) {
			return word
		}
		return "[hidden]"
	})
}

// exitCode explains an error and chooses the code for it. An error from before
// the command started is one of usage.
func (a *app) exitCode(err error, commandPath string) int {
	exit := exitError{exitFailed, err}
	switch {
	case unlessReaderLeft(err) == nil:
		return exitDone
	case errors.As(err, &exit):
	case !a.started:
		exit.code = exitUsage
	case errors.Is(err, context.Canceled):
		exit.cause = errors.New("interrupted; what was committed stays, and running the command again does the rest")
	case errors.Is(err, pg.ErrNoDatabase):
		exit.cause = fmt.Errorf("%w; check --data-dir and --database-url (CRUMBS_DATA_DIR, CRUMBS_DATABASE_URL), or create one with `crumbs import` or `crumbs migrate`", err)
	}
	if exit.cause != nil {
		message := withoutLogins(exit.cause)
		fmt.Fprintln(a.stderr, "crumbs:", message)
		if a.json {
			a.stdout.addFailure(failure{failureCode(err, exit.code), message, exit.code})
		}
	}
	if exit.code == exitUsage && exit.cause != nil {
		fmt.Fprintf(a.stderr, "See `%s --help`.\n", commandPath)
	}
	return exit.code
}
