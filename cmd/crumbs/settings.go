package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

const settingMark = "crumbs-setting"

// asSettings lets a variable or the config file give these flags. Flags that
// choose whose data to touch, or confirm a loss, must be typed each time.
func asSettings(flags *pflag.FlagSet, names ...string) {
	for _, name := range names {
		flag := flags.Lookup(name)
		flag.Annotations = map[string][]string{settingMark: nil}
		flag.Usage += " [$" + variableOf(name) + "]"
	}
}

func isSetting(flag *pflag.Flag) bool {
	_, ok := flag.Annotations[settingMark]
	return ok
}

func variableOf(setting string) string {
	return "CRUMBS_" + strings.ToUpper(strings.ReplaceAll(setting, "-", "_"))
}

// applySettings fills each setting that no flag gave from its variable or,
// failing that, from the config file.
func (a *app) applySettings(command *cobra.Command) error {
	flags := command.Flags()
	err := a.applySetting(flags, flags.Lookup("config"), nil)
	if err != nil {
		return err
	}
	var config map[string]string
	if a.configPath != "" {
		config, err = readConfig(a.configPath, settingNames(command.Root()))
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		if err == nil && isSetting(flag) {
			err = a.applySetting(flags, flag, config)
		}
	})
	return err
}

// choosesDatabase lists the settings that must not be empty. An empty one is
// mostly a shell variable that was not set, and would mean another database.
var choosesDatabase = []string{"config", "database-url", "data-dir"}

func (a *app) applySetting(flags *pflag.FlagSet, flag *pflag.Flag, config map[string]string) error {
	variable, inEnv := a.lookupEnv(variableOf(flag.Name))
	configured, inConfig := config[flag.Name]
	for _, source := range []struct {
		name, value string
		given       bool
	}{
		{"--" + flag.Name, flag.Value.String(), flag.Changed},
		{variableOf(flag.Name), variable, inEnv},
		{flag.Name + " in the config file", configured, inConfig},
	} {
		switch {
		case !source.given:
		case strings.TrimSpace(source.value) == "" && slices.Contains(choosesDatabase, flag.Name):
			a.emptySetting = usagef("%s is set but empty; give it a value, or remove it to get the default", source.name)
			return nil
		case flag.Changed:
			return nil
		case source.value != "":
			if err := flags.Set(flag.Name, source.value); err != nil {
				return fmt.Errorf("%s: %w", source.name, err)
			}
			return nil
		}
	}
	return nil
}

func settingNames(root *cobra.Command) (names []string) {
	for _, command := range append(commandsBelow(root), root) {
		command.LocalFlags().VisitAll(func(flag *pflag.Flag) {
			if isSetting(flag) {
				names = append(names, flag.Name)
			}
		})
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func readConfig(path string, known []string) (map[string]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the config file: %w", err)
	}
	var values map[string]toml.Primitive
	file, err := toml.Decode(string(text), &values)
	if syntax := (toml.ParseError{}); errors.As(err, &syntax) {
		// The parser's own message could quote a password.
		return nil, fmt.Errorf(`%s, line %d: not a setting in the form key = "value", with plain spaces and quotes`, path, syntax.Position.Line)
	} else if err != nil {
		return nil, fmt.Errorf("%s is not a TOML file", path)
	}
	config := map[string]string{}
	for key, primitive := range values {
		var value string
		if !slices.Contains(known, key) {
			return nil, fmt.Errorf("%s: unknown key %q; the keys are %s", path, key, strings.Join(known, ", "))
		} else if file.PrimitiveDecode(primitive, &value) != nil {
			return nil, fmt.Errorf("%s: the value of %s must be in quotes", path, key)
		}
		if strings.HasPrefix(value, "~") {
			return nil, fmt.Errorf("%s: only a shell knows what ~ means; give %s as a full path", path, key)
		}
		config[key] = value
	}
	return config, nil
}
