package main

import (
	"cmp"
	"os"
	"os/user"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"crumbs/model/oplog"
	"crumbs/model/redact"
)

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
	// The log outlives an erasure, so a reason must not keep the id that it mentions.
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
