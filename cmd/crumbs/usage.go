package main

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crumbs/model/day"
)

// This file checks a command line. Cobra has such checks too, but words them for programmers.

// unlimited is the most arguments of a command that takes a list.
const unlimited = math.MaxInt

// arguments accepts none or one as the least, and one or unlimited as the most.
// Each is what, such as "a file".
func arguments(what string, least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		switch {
		case len(args) < least:
			return fmt.Errorf("%s needs %s", commandName(command), what)
		case len(args) > most:
			return fmt.Errorf("%s takes only one argument: %s", commandName(command), what)
		case slices.Contains(args, ""): // mostly a shell variable that was not set
			return fmt.Errorf("%s got an empty argument in place of %s", commandName(command), what)
		}
		return nil
	}
}

func employees(least, most int) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		err := arguments("an employee id", least, most)(command, args)
		for _, id := range args {
			err = cmp.Or(err, day.CheckEmployee(id))
		}
		return err
	}
}

// employeeOr accepts either one employee id or the flag.
func employeeOr(flag string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if command.Flags().Changed(flag) == (len(args) > 0) {
			return fmt.Errorf("%s needs either one employee id or --%s", commandName(command), flag)
		}
		return employees(0, 1)(command, args)
	}
}

func noArguments(command *cobra.Command, args []string) error {
	if len(args) > 0 {
		return fmt.Errorf("%s takes no arguments, only flags", commandName(command))
	}
	return nil
}

// parentCommand only groups others.
func parentCommand(use, short string, children ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: use, Short: short}
	parent.AddCommand(children...)
	return needingSubcommand(parent)
}

// needingSubcommand makes a missing or unknown subcommand wrong usage.
func needingSubcommand(parent *cobra.Command) *cobra.Command {
	parent.Args = cobra.ArbitraryArgs
	parent.FParseErrWhitelist.UnknownFlags = true // they are those of the subcommand that was meant
	parent.RunE = func(*cobra.Command, []string) error {
		return usagef("%s needs one of its subcommands: %s", parent.Name(), subcommandsOf(parent))
	}
	return parent
}

func subcommandsOf(parent *cobra.Command) string {
	var names []string
	for _, child := range parent.Commands() {
		names = append(names, child.Name())
	}
	return listed(names, "or")
}

// typed gives those of the flags that were set, with their dashes.
func typed(command *cobra.Command, flags ...string) (set []string) {
	for _, name := range flags {
		if command.Flags().Changed(name) {
			set = append(set, "--"+name)
		}
	}
	return set
}

// atMostOne refuses any two of the flags together.
func atMostOne(command *cobra.Command, flags ...string) error {
	if set := typed(command, flags...); len(set) > 1 {
		return usagef("%s cannot be given together", listed(set, "and"))
	}
	return nil
}

// required refuses a command line that lacks any of the flags.
func required(command *cobra.Command, flags ...string) error {
	var missing []string
	for _, name := range flags {
		if flag := command.Flags().Lookup(name); !flag.Changed {
			value, _ := pflag.UnquoteUsage(flag)
			missing = append(missing, "--"+name+" "+value)
		}
	}
	if len(missing) > 0 {
		return usagef("%s needs %s", commandName(command), listed(missing, "and"))
	}
	return nil
}

// onlyWith refuses a flag without the other, which gives it its meaning.
func onlyWith(command *cobra.Command, flag, other string) error {
	if changed := command.Flags().Changed; changed(flag) && !changed(other) {
		return usagef("--%s needs --%s", flag, other)
	}
	return nil
}

func checkPeriod(from, to *day.Date) error {
	if from != nil && to != nil && *from > *to {
		return usagef("--from is after --to")
	}
	return nil
}

// mayBeEmpty lists the flags whose empty value has a meaning. Settings have their own rule.
var mayBeEmpty = []string{"by", "reason", "organization", "config"}

// noEmptyFlag refuses what is mostly a shell variable that was not set. Otherwise
// `verify --against "$LAST"` could pass without the check that it asks for.
func noEmptyFlag(command *cobra.Command) (err error) {
	command.Flags().Visit(func(flag *pflag.Flag) {
		if flag.Value.Type() == "string" && flag.Value.String() == "" && !isSetting(flag) && !slices.Contains(mayBeEmpty, flag.Name) {
			err = usagef("--%s is empty; give it a value, or leave it out", flag.Name)
		}
	})
	return err
}

// explainFlagError says why a command lacks a flag that most others have.
func explainFlagError(command *cobra.Command, err error) error {
	t, name := commandTraits[commandName(command)], commandName(command)
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	switch {
	case !ok || t == 0 || !slices.Contains([]string{"yes", "dry-run"}, unknown.GetSpecifiedName()):
		return err
	case t.has(reads):
		return fmt.Errorf("%s changes no day and no rule, so it takes no --%s", name, unknown.GetSpecifiedName())
	case unknown.GetSpecifiedName() == "yes":
		return fmt.Errorf("%s acts at once, so it takes no --yes; nothing was done", name)
	}
	return fmt.Errorf("%s has no preview, so it takes no --dry-run; nothing was done", name)
}
