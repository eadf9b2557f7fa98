package main

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"crumbs/model/day"
	"crumbs/model/zones"
)

// This file has one flag for each kind of value, so that all commands read it alike.

// parsed is a flag's value with a parser of our own. The help shows its default.
type parsed[T comparable] struct {
	into   *T
	parse  func(string) (T, error)
	format func(T) string
}

func (p parsed[T]) Type() string { return fmt.Sprintf("%T", *p.into) }

func (p parsed[T]) String() string {
	if *p.into == *new(T) {
		return "0"
	}
	return p.format(*p.into)
}

func (p parsed[T]) Set(text string) (err error) {
	*p.into, err = p.parse(text)
	return err
}

// numberFlag is decimal, whereas pflag's own would read 030 as octal.
func numberFlag[N int | int64 | float64](flags *pflag.FlagSet, into *N, name, usage string) {
	flags.Var(parsed[N]{into, parseNumber[N], func(n N) string { return fmt.Sprint(n) }}, name, usage)
}

func parseNumber[N int | int64 | float64](text string) (N, error) {
	n, err := strconv.ParseFloat(text, 64)
	if err != nil || strings.Trim(text, "+-.0123456789eE") != "" {
		return 0, errors.New("not a decimal number")
	} else if float64(N(n)) != n {
		return 0, errors.New("not a whole number of ordinary size")
	}
	return N(n), nil
}

func daysFlag(flags *pflag.FlagSet, into *int, name, usage string) {
	flags.Var(parsed[int]{into, parseDays, strconv.Itoa}, name, usage)
}

// parseDays reads 3, 3d, "3 days" or 72h.
func parseDays(text string) (int, error) {
	text = strings.ToLower(strings.TrimSpace(text))
	unit := strings.TrimLeft(text, "0123456789")
	n, err := strconv.Atoi(strings.TrimSuffix(text, unit))
	perDay := map[string]int{"": 1, "d": 1, "day": 1, "days": 1, "h": 24}[strings.TrimSpace(unit)]
	if err != nil || n == 0 || perDay == 0 || n%perDay != 0 {
		return 0, errors.New("give a whole number of days from 1 up, such as 3d")
	}
	return n / perDay, nil
}

func durationFlag(flags *pflag.FlagSet, into *time.Duration, name, usage string) {
	flags.Var(parsed[time.Duration]{into, parseDuration, time.Duration.String}, name, usage)
}

// parseDuration reads what Go does, and whole days such as 2d.
func parseDuration(text string) (time.Duration, error) {
	if number, inDays := strings.CutSuffix(text, "d"); inDays {
		if days, err := strconv.ParseUint(number, 10, 16); err == nil {
			return time.Duration(days) * 24 * time.Hour, nil
		}
	}
	length, err := time.ParseDuration(text)
	if err != nil || length < 0 {
		return 0, errors.New("give a length of time with its unit, such as 10s, 90m, 25h or 2d")
	}
	return length, nil
}

func dateFlag(flags *pflag.FlagSet, into **day.Date, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		*into = new(day.Date)
		return (*into).UnmarshalText([]byte(text))
	})
}

func timezoneFlag(flags *pflag.FlagSet, into **time.Location, usage string) {
	flags.Func("timezone", usage, func(name string) (err error) {
		*into, err = zones.Load(name)
		return err
	})
	asSettings(flags, "timezone")
}

func employeeFlag(flags *pflag.FlagSet, into *string, usage string) {
	flags.Func("employee", usage, func(id string) error {
		*into = strings.TrimSpace(id)
		return day.CheckEmployee(id)
	})
}

// employeePatternFlag lets an unattended import tell new employees' folders from other folders.
func employeePatternFlag(flags *pflag.FlagSet, into **regexp.Regexp) {
	const usage = "`REGEXP` for employee ids, such as 'E-[0-9]+'; GPX files in a folder with such a name belong to that employee"
	flags.Func("employee-pattern", usage, func(pattern string) (err error) {
		if _, err = regexp.Compile(pattern); err == nil {
			*into, err = regexp.Compile(`^(?:` + pattern + `)$`)
		}
		return err
	})
	asSettings(flags, "employee-pattern")
}

const maxReferenceBytes = 200

// referenceFlag names a record that the user keeps elsewhere, such as a case or a ticket.
func referenceFlag(flags *pflag.FlagSet, into *string, name, usage string) {
	flags.Func(name, usage, func(text string) error {
		*into = strings.TrimSpace(text)
		if *into == "" || len(text) > maxReferenceBytes || !utf8.ValidString(text) || strings.ContainsFunc(text, unicode.IsControl) {
			return fmt.Errorf("a reference is one line of 1 to %d bytes", maxReferenceBytes)
		}
		return nil
	})
}

// completeWith offers a flag's values to the shell.
func completeWith(command *cobra.Command, flag string, values ...string) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)))
}
