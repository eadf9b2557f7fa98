package main

import (
	"slices"

	"github.com/spf13/cobra"
)

// anyClock lists the commands that a doubtful clock does not stop: those that
// only read, and those that must work in an emergency. All others are checked.
var anyClock = []string{
	"get", "export", "status", "report", "verify", "psql", "list", "log",
	"policy show", "roster show", "hold list", "inbox list", "source list", "backup list", "key show", "incident list",
	"hold add", "incident close",
}

func needsRightClock(command *cobra.Command) bool {
	return !slices.Contains(anyClock, commandName(command)) && !isPreview(command)
}

// reading gives the app for the part of a writing command that only reads.
func (a *app) reading() *app {
	reader := *a
	reader.checksClock = false
	return &reader
}
