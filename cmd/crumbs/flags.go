package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crumbs/model/day"
	"crumbs/model/zones"
)

// decimal is a flag's number. pflag's own would read 030 as octal.
type decimal[N int | int64 | float64] struct{ into *N }

func numberFlag[N int | int64 | float64](flags *pflag.FlagSet, into *N, name string, value N, usage string) {
	*into = value
	flags.Var(decimal[N]{into}, name, usage)
}

func (d decimal[N]) String() string { return fmt.Sprint(*d.into) }
func (d decimal[N]) Type() string   { return fmt.Sprintf("%T", *d.into) }

func (d decimal[N]) Set(text string) error {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "+-.0123456789eE") != "" {
		return errors.New("not a decimal number")
	}
	if *d.into = N(n); float64(*d.into) != n {
		return errors.New("not a whole number of ordinary size")
	}
	return nil
}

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
	command.Flags().Lookup("yes").Annotations[confirmMark] = nil
}

const confirmMark = "crumbs-confirms"

// isPreview reports whether the flags ask a command to change nothing.
func isPreview(command *cobra.Command) bool {
	if yes := command.Flags().Lookup("yes"); yes != nil {
		if _, confirms := yes.Annotations[confirmMark]; confirms {
			return yes.Value.String() != "true"
		}
	}
	dryRun, _ := command.Flags().GetBool("dry-run")
	return dryRun
}

// completeWith offers a flag's values to the shell.
func completeWith(command *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
