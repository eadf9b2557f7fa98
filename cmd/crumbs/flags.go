package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crumbs/model/day"
	"crumbs/model/zones"
)

func dateFlag(flags *pflag.FlagSet, into **day.Date, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		*into = new(day.Date)
		return (*into).UnmarshalText([]byte(text))
	})
}

func checkPeriod(from, to *day.Date) error {
	if from != nil && to != nil && *from > *to {
		return usagef("--from is after --to")
	}
	return nil
}

func timezoneFlag(flags *pflag.FlagSet, into **time.Location, usage string) {
	flags.Func("timezone", usage, func(name string) (err error) {
		*into, err = zones.Load(name)
		return err
	})
	asSettings(flags, "timezone")
}

func somePaths(command *cobra.Command, args []string) error {
	if len(args) == 0 {
		return fmt.Errorf("%s needs a file or folder", command.CommandPath())
	}
	return nil
}

// oneEmployee accepts an employee id as the only argument.
func oneEmployee(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one employee id", command.CommandPath())
	}
	return day.CheckEmployee(args[0])
}

// confirmFlags are for a command that only previews unless told --yes. It takes
// --dry-run too, as every command with a preview does.
func confirmFlags(command *cobra.Command, yes *bool, usage string) {
	command.Flags().BoolVar(yes, "yes", false, usage)
	command.Flags().Bool("dry-run", false, "only count, as without --yes")
	command.MarkFlagsMutuallyExclusive("yes", "dry-run")
}

// completeWith offers a flag's values to the shell.
func completeWith(command *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
