package main

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// manPage writes roff itself. Cobra's generator would link a Markdown parser, whose
// set-up slows the start of every command.
func manPage(root *cobra.Command) string {
	w := new(strings.Builder)
	// Hyphenation is off, as it would break the names of flags and variables.
	fmt.Fprintf(w, ".TH CRUMBS 1 \"\" \"crumbs %s\" \"User Commands\"\n.nr HY 0\n.nh\n.ad l\n", roff(version))
	fmt.Fprintf(w, ".SH NAME\ncrumbs \\- %s\n", roff(root.Short))
	fmt.Fprint(w, ".SH SYNOPSIS\n.B crumbs\nCOMMAND [flags]\n.SH DESCRIPTION\n")
	writeManText(w, root)
	for _, group := range root.Groups() {
		fmt.Fprintf(w, ".SS %s\n.PD 0\n", roff(group.ID))
		for _, command := range root.Commands() {
			if command.GroupID == group.ID {
				fmt.Fprintf(w, ".TP 12\n.B %s\n%s\n", command.Name(), roff(command.Short))
			}
		}
		fmt.Fprint(w, ".PD\n")
	}
	fmt.Fprint(w, ".SH OPTIONS\nEvery command takes these.\n")
	writeManFlags(w, root)
	fmt.Fprint(w, ".SH COMMANDS\n")
	for _, command := range documented(root) {
		fmt.Fprintf(w, ".SS %s\n", roff(synopsis(command)))
		writeManText(w, command)
		writeManFlags(w, command)
	}
	fmt.Fprintf(w, ".SH EXIT STATUS\n%s\n", roff(exitCodesHelp))
	fmt.Fprint(w, ".SH SEE ALSO\nThe Debian package has the manual in\n.IR /usr/share/doc/crumbs .\n")
	return w.String()
}

func writeManText(w io.Writer, command *cobra.Command) {
	for paragraph := range strings.SplitSeq(about(command), "\n\n") {
		fmt.Fprintf(w, ".PP\n%s\n", roff(paragraph))
	}
	if command.Example != "" {
		fmt.Fprintf(w, ".PP\n.EX\n%s\n.EE\n", roff(command.Example))
	}
}

func writeManFlags(w io.Writer, command *cobra.Command) {
	ownFlags(command).VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		if flag.DefValue != "" && flag.DefValue != "0" && flag.DefValue != "false" {
			usage += " (default " + flag.DefValue + ")"
		}
		fmt.Fprintf(w, ".TP\n\\fB%s\\fR \\fI%s\\fR\n%s\n", roff("--"+flag.Name), roff(value), roff(usage))
	})
}

// roff escapes text, so that it stays text and a command can be copied from the page.
func roff(text string) string {
	escaped := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, `"`, `\(dq`, "`", `\(ga`, "\n.", "\n\\&.").Replace("\n" + text)
	return escaped[1:]
}
