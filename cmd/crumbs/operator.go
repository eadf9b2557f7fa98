package main

import (
	"cmp"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/model/oplog"
	"crumbs/model/redact"
)

// unlogged lists the commands that neither read trails nor change a rule. All
// others take --by and --reason.
var unlogged = []string{
	"demo", "status", "report", "verify", "migrate", "serve", "worker", "list", "log",
	"policy show", "hold list", "inbox list", "source list", "backup list", "key show", "incident list",
}

// commandName gives a name such as "hold add".
func commandName(command *cobra.Command) string {
	return strings.TrimPrefix(command.CommandPath(), command.Root().Name()+" ")
}

// addOperatorFlags gives them to every command below this one that is not unlogged.
func (a *app) addOperatorFlags(command *cobra.Command) {
	for _, child := range command.Commands() {
		a.addOperatorFlags(child)
	}
	if (!command.HasSubCommands() || command.Name() == "backup") && !slices.Contains(unlogged, commandName(command)) {
		command.Flags().StringVar(&a.by, "by", "", "your `NAME`, for \"crumbs log\" (default: your login)")
		command.Flags().StringVar(&a.reason, "reason", "", "`TEXT` that says why, for \"crumbs log\"")
	}
}

// operator says who runs the command, and why.
func (a *app) operator(command *cobra.Command) (operator oplog.Operator, err error) {
	operator.Command, operator.Account = commandName(command), a.account()
	if operator.By, err = oplog.Line(a.by, oplog.MaxName); err != nil {
		return operator, usagef("--by %s", err)
	}
	if operator.Reason, err = oplog.Line(a.reason, oplog.MaxReason); err != nil {
		return operator, usagef("--reason %s", err)
	}
	operator.By = cmp.Or(operator.By, operator.Account)
	if strings.Contains(command.Use, "EMPLOYEE") {
		operator = operator.WithoutIDs(command.Flags().Args()...)
	}
	return operator, nil
}

// account gives the login behind sudo, or else the one that runs crumbs. In a
// container that may have no name.
func (a *app) account() string {
	login, _ := a.lookupEnv("SUDO_USER")
	if login == "" {
		login = "uid " + strconv.Itoa(os.Getuid())
		if current, err := user.LookupId(strconv.Itoa(os.Getuid())); err == nil {
			login = current.Username
		}
	}
	return string(redact.Escape([]byte(strings.Join(strings.Fields(login), " "))))
}
