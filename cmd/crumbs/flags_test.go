package main

import (
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// pflag's own numbers read 030 as 24.
func TestEveryNumberIsDecimal(t *testing.T) {
	numbers := 0
	var visit func(*cobra.Command)
	visit = func(command *cobra.Command) {
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if kind := flag.Value.Type(); !strings.Contains(kind, "int") && !strings.Contains(kind, "float") {
				return
			}
			numbers++
			if flag.Value.Set("030") != nil || flag.Value.String() != "30" || flag.Value.Set("0x1p4") == nil || flag.Value.Set("1_0") == nil {
				t.Errorf("%s --%s is not decimal; make it with numberFlag", command.CommandPath(), flag.Name)
			}
		})
		for _, child := range command.Commands() {
			visit(child)
		}
	}
	if visit(new(app).rootCommand()); numbers == 0 {
		t.Error("found no flag that is a number")
	}
}
