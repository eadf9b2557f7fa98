package main

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/spf13/cobra"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md from the help text")

const referencePath = "../../docs/commands.md"

func TestTheCommandReferenceIsTheHelpText(t *testing.T) {
	var page strings.Builder
	page.WriteString("# Commands\n\n<!-- Made from the help text by: go test ./cmd/crumbs -update -->\n")
	root := new(app).rootCommand()
	for _, command := range append([]*cobra.Command{root}, documented(root)...) {
		writeReference(&page, command)
	}
	if *update {
		if err := os.WriteFile(referencePath, []byte(page.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if committed, err := os.ReadFile(referencePath); err != nil || string(committed) != page.String() {
		t.Errorf("docs/commands.md differs from the help text; run go test ./cmd/crumbs -update (%v)", err)
	}
}

func writeReference(page *strings.Builder, command *cobra.Command) {
	text := about(command)
	if !command.HasParent() {
		text += "\n\n[Conventions](scripts.md) has what all commands share: previews, `--json` and exit codes."
	}
	// A paragraph that is indented by two is a table, and a code block keeps its columns.
	text = strings.ReplaceAll(text, "\n  ", "\n    ")
	fmt.Fprintf(page, "\n## %s\n\n%s\n\n```\n%s\n", command.CommandPath(), text, synopsis(command))
	if flags := flagsHelp(ownFlags(command)); flags != "" {
		fmt.Fprintf(page, "\n%s", flags)
	}
	if command.Example != "" {
		fmt.Fprintf(page, "\nExamples:\n%s\n", command.Example)
	}
	page.WriteString("```\n")
}
