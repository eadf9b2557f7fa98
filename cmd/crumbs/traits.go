package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// traits choose which of the shared flags and checks a command gets.
type traits uint

const (
	// reads changes no day and no rule, so a doubtful clock does not stop it.
	reads traits = 1 << iota
	// writes acts at once.
	writes
	// previews acts at once, and only previews with --dry-run.
	previews
	// needsYes only previews, unless it is given --yes.
	needsYes

	// logged takes --by and --reason, as it reads trails or changes something.
	logged
	// urgent must work in an emergency, so a doubtful clock does not stop it.
	urgent
	// afterRollback works on a database that was rolled back. Such a command either
	// puts that right, or shows no trail and destroys nothing unasked.
	afterRollback
)

// commandTraits has a row for each command, with exactly one of the first four traits.
var commandTraits = map[string]traits{
	"demo":           writes,
	"import":         previews | logged,
	"get":            reads | logged,
	"purge":          previews | logged,
	"report":         reads | afterRollback,
	"list":           reads | afterRollback,
	"export":         reads | logged,
	"erase":          needsYes | logged | afterRollback,
	"hold add":       writes | logged | afterRollback | urgent,
	"hold list":      reads | afterRollback,
	"hold release":   previews | logged | afterRollback,
	"retract":        needsYes | logged,
	"policy show":    reads | afterRollback,
	"policy set":     needsYes | logged | afterRollback,
	"roster load":    needsYes | logged | afterRollback,
	"roster show":    reads | logged,
	"verify":         reads | afterRollback,
	"log":            reads | afterRollback,
	"incident list":  reads | afterRollback,
	"incident close": needsYes | logged | afterRollback | urgent,
	"key show":       reads | afterRollback,
	"key add":        needsYes | logged,
	"key rotate":     needsYes | logged,
	"key retire":     needsYes | logged,
	"run":            previews | logged,
	"serve":          writes,
	"status":         reads | afterRollback,
	"inbox list":     reads | afterRollback,
	"inbox discard":  needsYes | logged,
	"inbox forget":   needsYes | logged | afterRollback,
	"source list":    reads,
	"source forget":  needsYes | logged,
	"backup":         writes | logged,
	"backup list":    reads | afterRollback,
	"backup forget":  needsYes | logged | afterRollback,
	"restore":        writes | logged | afterRollback,
	"backfill":       previews | logged,
	"worker":         writes,
	"migrate":        writes | afterRollback,
	"grant":          writes | logged,
	"psql":           reads | logged | afterRollback,
}

// has reports whether t has any of the others.
func (t traits) has(others traits) bool { return t&others != 0 }

// commandName gives a name such as "hold add".
func commandName(command *cobra.Command) string {
	return strings.TrimPrefix(command.CommandPath(), command.Root().Name()+" ")
}

// commandsBelow lists the commands under parent, at any depth, in the order of the help.
func commandsBelow(parent *cobra.Command) (all []*cobra.Command) {
	for _, child := range parent.Commands() {
		all = slices.Concat(all, []*cobra.Command{child}, commandsBelow(child))
	}
	return all
}

// addSharedFlags gives a command the flags that its traits call for.
func (a *app) addSharedFlags(command *cobra.Command) {
	t, flags := commandTraits[commandName(command)], command.Flags()
	if t.has(needsYes) {
		flags.BoolVar(&a.yes, "yes", false, "go ahead; without it, this is only a preview")
	}
	if t.has(previews | needsYes) {
		flags.BoolVar(&a.dryRun, "dry-run", false, "preview, and change nothing")
	}
	if t.has(logged) {
		flags.StringVar(&a.by, "by", "", "your `NAME`, for \"crumbs log\" (default: your login)")
		flags.StringVar(&a.reason, "reason", "", "`TEXT` that says why, for \"crumbs log\"")
	}
}

// isPreview reports whether the command is to change nothing.
func (a *app) isPreview() bool { return a.dryRun || a.traits.has(needsYes) && !a.yes }

// isWriting reports whether the command is to change something.
func (a *app) isWriting() bool { return !a.traits.has(reads) && !a.isPreview() }

func (a *app) needsRightClock() bool { return a.isWriting() && !a.traits.has(urgent) }

// reading gives the app for the part of a writing command that only reads.
func (a *app) reading() *app {
	reader := *a
	reader.traits |= reads
	return &reader
}
