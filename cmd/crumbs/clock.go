package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// anyClock lists the commands that a doubtful clock does not stop: those that
// only read, and those that must work in an emergency. All others are checked.
var anyClock = []string{
	"get", "status", "report", "verify", "psql",
	"policy show", "hold list", "inbox list", "key show", "incident list",
	"hold add", "incident close",
}

func needsRightClock(command *cobra.Command) bool {
	name := strings.TrimPrefix(command.CommandPath(), command.Root().Name()+" ")
	return !slices.Contains(anyClock, name) && !isPreview(command)
}

// reading gives the app for the part of a writing command that only reads.
func (a *app) reading() *app {
	reader := *a
	reader.checksClock = false
	return &reader
}
