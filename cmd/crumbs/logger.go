package main

import (
	"log/slog"
	"strings"

	"github.com/spf13/cobra"
)

// logFormatFlag is for the commands that run until they are stopped.
func logFormatFlag(command *cobra.Command, into *string) {
	command.Flags().StringVar(into, "log-format", "text", "`FORMAT` of the log: text or json")
	asSettings(command.Flags(), "log-format")
	completeWith(command, "log-format", "text", "json")
}

func (a *app) newLog(format string) (*slog.Logger, error) {
	options := &slog.HandlerOptions{ReplaceAttr: func(_ []string, attr slog.Attr) slog.Attr {
		if err, ok := attr.Value.Any().(error); ok {
			attr.Value = slog.StringValue(withoutLogins(err.Error()))
		}
		return attr
	}}
	switch format = strings.ToLower(format); {
	case format == "json", a.json:
		return slog.New(slog.NewJSONHandler(a.stderr, options)), nil
	case format == "text":
		return slog.New(slog.NewTextHandler(a.stderr, options)), nil
	}
	return nil, usagef("--log-format must be text or json")
}
