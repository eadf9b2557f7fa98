package reports

import (
	"strings"

	"crumbs/model/redact"
)

// Organization is a company's name. It is the only text of a user's that a report holds.
type Organization string

// NewOrganization makes a name one line of visible characters that holds no anchor,
// whatever the database has. Each format puts it behind a label, and never wraps it.
func NewOrganization(name string) Organization {
	name = string(redact.Escape([]byte(strings.Join(strings.Fields(name), " "))))
	return Organization(strings.ReplaceAll(name, "crumbs-anchor", "crumbs anchor"))
}
