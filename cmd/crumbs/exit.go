package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"crumbs/model/ledger"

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

// withoutLogins hides each word with an @. Errors about flags and paths quote what
// was typed, which may be an email address or a URL with a password.
func withoutLogins(text string) string {
	return wordWithAt.ReplaceAllStringFunc(text, func(word string) string {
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
		message := withoutLogins(strings.TrimSpace(exit.cause.Error()))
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

// failure is the field "error" of what --json prints.
type failure struct {
	Code     string `json:"code"`
	Message  string `json:"message"`
	ExitCode int    `json:"exitCode"`
}

// failureCode tells a script what it can do about an error.
func failureCode(err error, exitCode int) string {
	switch {
	case exitCode == exitUsage:
		return "usage"
	case exitCode == exitNotCompliant:
		return "not-compliant"
	case errors.Is(err, context.Canceled):
		return "interrupted"
	case errors.Is(err, pg.ErrNoDatabase):
		return "no-database"
	case errors.Is(err, ledger.ErrClock):
		return "clock"
	case errors.Is(err, pg.ErrBusy):
		return "locked"
	case pg.IsServerTrouble(err):
		return "database-unavailable"
	}
	return "failed"
}

// asksForJSON is for a command line that could not be parsed as far as the flag.
func asksForJSON(args []string) bool {
	if end := slices.Index(args, "--"); end >= 0 {
		args = args[:end]
	}
	return slices.Contains(args, "--json") || slices.Contains(args, "--json=true")
}

func notCompliantIf(failed bool) error {
	if failed {
		return errNotCompliant
	}
	return nil
}
