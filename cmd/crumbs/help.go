package main

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const helpWidth = 80

const exitCodesHelp = `Exit codes: 0 done, 1 failed, 2 wrong usage, 3 done but some input was rejected
or cut short, 4 not compliant or not valid.`

// Help lists commands in the order in which they are added.
func init() { cobra.EnableCommandSorting = false }

// helpCommand takes the place of cobra's, which exits with 0 for an unknown command.
func helpCommand() *cobra.Command {
	var asManPage bool
	command := &cobra.Command{
		Use:   "help [COMMAND]",
		Short: "Explain a command",
		Args:  cobra.ArbitraryArgs,
		ValidArgsFunction: func(command *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
			if parent, _, err := command.Root().Find(args); err == nil {
				for _, child := range parent.Commands() {
					if !child.Hidden {
						names = append(names, child.Name())
					}
				}
			}
			return names, cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error {
			if asManPage {
				_, err := io.WriteString(command.OutOrStdout(), manPage(command.Root()))
				return err
			}
			topic, _, err := command.Root().Find(args)
			if err != nil {
				return wrongUsage(err)
			}
			return topic.Help()
		},
	}
	command.Flags().BoolVar(&asManPage, "man", false, "print the man page of all commands, in roff")
	return command
}

// writeHelp is shorter than cobra's, which repeats the global flags for each command.
func writeHelp(command *cobra.Command, _ []string) {
	w := command.OutOrStdout()
	fmt.Fprintln(w, about(command))
	if command.HasParent() {
		fmt.Fprintf(w, "\nUsage:\n  %s\n", synopsis(command))
	}
	groups := command.Groups()
	if len(groups) == 0 && command.HasSubCommands() {
		groups = []*cobra.Group{{Title: "Subcommands:"}}
	}
	for _, group := range groups {
		fmt.Fprintf(w, "\n%s\n", group.Title)
		for _, child := range command.Commands() {
			if child.GroupID == group.ID && !child.Hidden {
				fmt.Fprintf(w, "  %-11s %s\n", child.Name(), child.Short)
			}
		}
	}
	if command.Example != "" {
		fmt.Fprintf(w, "\nExamples:\n%s\n", command.Example)
	}
	flags := ownFlags(command)
	if !command.HasParent() {
		fmt.Fprintf(w, "\nFlags for every command:\n%s\n%s\n", flagsHelp(flags), exitCodesHelp)
		fmt.Fprintln(w, "\n\"crumbs COMMAND --help\" explains a command; \"crumbs --version\" names the build.")
		return
	} else if flags.HasFlags() {
		fmt.Fprintf(w, "\nFlags:\n%s", flagsHelp(flags))
	}
	fmt.Fprintln(w, "\n\"crumbs --help\" has the flags for every command, such as --json and --data-dir.")
}

func about(command *cobra.Command) string {
	return cmp.Or(strings.TrimSpace(command.Long), command.Short+".")
}

// synopsis gives a line such as "crumbs get EMPLOYEE [flags]".
func synopsis(command *cobra.Command) string {
	line := command.CommandPath() + strings.TrimPrefix(command.Use, command.Name())
	if command.HasSubCommands() && command.Use == command.Name() {
		return line + " COMMAND"
	} else if ownFlags(command).HasFlags() {
		return line + " [flags]"
	}
	return line
}

// ownFlags leaves out those that a command inherits, and those that cobra adds.
func ownFlags(command *cobra.Command) *pflag.FlagSet {
	own := pflag.NewFlagSet("", pflag.ContinueOnError)
	own.SortFlags = false // what is special to the command was added first
	command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Annotations[cobra.FlagSetByCobraAnnotation] == nil {
			own.AddFlag(flag)
		}
	})
	return own
}

// flagsHelp drops the column that pflag keeps for one-letter flags, as there are none.
func flagsHelp(flags *pflag.FlagSet) string {
	const unused = "    "
	var text strings.Builder
	for line := range strings.Lines(flags.FlagUsagesWrapped(helpWidth + len(unused))) {
		text.WriteString(strings.TrimPrefix(line, unused))
	}
	return text.String()
}

// documented lists the commands that the reference and the man page describe.
func documented(root *cobra.Command) (commands []*cobra.Command) {
	for _, command := range commandsBelow(root) {
		if commandTraits[commandName(command)] != 0 {
			commands = append(commands, command)
		}
	}
	return commands
}
