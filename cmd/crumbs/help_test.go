package main

import (
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/pflag"
)

func printedBy(t *testing.T, args ...string) string {
	t.Helper()
	var text strings.Builder
	a := &app{stdout: &output{to: &text}, stderr: &text, lookupEnv: func(string) (string, bool) { return "", false }}
	if code := a.execute(t.Context(), args); code != exitDone {
		t.Fatalf("crumbs %v: exit code %d\n%s", args, code, &text)
	}
	return text.String()
}

func TestHelpStartsWithTheFiveCommandsThatMatterFirst(t *testing.T) {
	if help := printedBy(t, "--help"); !regexp.MustCompile(`^(.*\n){1,4}Start here:\n  demo .*\n  import .*\n  get .*\n  purge .*\n  report .*\n\n`).MatchString(help) {
		t.Error(help)
	}
}

func TestHelpFitsATerminalAndNamesEachFlagsValueAlike(t *testing.T) {
	root := new(app).rootCommand()
	values := map[string]string{}
	for _, command := range append(documented(root), root) {
		path := strings.Fields(command.CommandPath())[1:]
		help := printedBy(t, append(path, "--help")...)
		if other := printedBy(t, append([]string{"help"}, path...)...); other != help {
			t.Errorf("crumbs help %s differs from --help", path)
		}
		for line := range strings.Lines(help) {
			if len(line) > helpWidth+1 {
				t.Errorf("%s: a line is too long: %s", command.CommandPath(), line)
			}
		}
		ownFlags(command).VisitAll(func(flag *pflag.Flag) {
			value, _ := pflag.UnquoteUsage(flag)
			if other, seen := values[flag.Name]; seen && other != value || value != strings.ToUpper(value) {
				t.Errorf("%s --%s calls its value %q; use capitals, and the word that other commands do", command.CommandPath(), flag.Name, value)
			}
			values[flag.Name] = value
		})
		for _, flag := range regexp.MustCompile(` --([a-z-]+)`).FindAllStringSubmatch(command.Example, -1) {
			if command != root && command.Flag(flag[1]) == nil {
				t.Errorf("an example of %s has the unknown flag --%s", command.CommandPath(), flag[1])
			}
		}
	}
}

func TestTheManPageHasEveryCommandAndFlag(t *testing.T) {
	groff := exec.Command("groff", "-man", "-Tascii", "-ww", "-P-cbou", "-rLL=200n")
	if groff.Err != nil {
		t.Skip("groff is not installed")
	}
	var warnings strings.Builder
	groff.Stdin, groff.Stderr = strings.NewReader(printedBy(t, "help", "--man")), &warnings
	page, err := groff.Output()
	if err != nil || warnings.Len() > 0 {
		t.Fatalf("groff: %v\n%s", err, &warnings)
	}
	for _, command := range documented(new(app).rootCommand()) {
		texts := append(strings.Split(command.Example, "\n"), synopsis(command))
		ownFlags(command).VisitAll(func(flag *pflag.Flag) { texts = append(texts, "--"+flag.Name) })
		for _, text := range texts {
			if !strings.Contains(string(page), text) {
				t.Errorf("the page lacks %q", text)
			}
		}
	}
}
