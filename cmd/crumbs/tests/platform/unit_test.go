//go:build linux

package platform_test

import (
	"regexp"
	"testing"
)

// With a /tmp of its own, the service's purge would take the folder of a killed command for gone.
func TestTheServiceSharesTheHostsTemporaryFolders(t *testing.T) {
	unit := readFile(t, repository+"/packaging/crumbs.service")
	if regexp.MustCompile(`(?m)^(PrivateTmp|DynamicUser)=`).Match(unit) || !regexp.MustCompile(`(?m)^ReadWritePaths=/tmp /var/tmp$`).Match(unit) {
		t.Error("the service cannot remove what others leave in /tmp and /var/tmp")
	}
}
