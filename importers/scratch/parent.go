package scratch

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// Parent identifies the folder that a space lies in. Two processes on one host can
// have different folders at one path, as when a service has a private /tmp.
type Parent string

// ParentOf gives the Parent that this process sees for a space's path.
func ParentOf(path string) (Parent, error) {
	var stat syscall.Stat_t
	if err := syscall.Stat(filepath.Dir(path), &stat); err != nil {
		return "", err
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // only Linux has it
	return Parent(fmt.Sprintf("%d %d %s", stat.Ino, stat.Dev, bytes.TrimSpace(boot))), nil
}

// Is reports whether both are the same folder. A restart can number the devices anew.
func (p Parent) Is(other Parent) bool {
	inode, boot := p.inodeAndBoot()
	otherInode, otherBoot := other.inodeAndBoot()
	return p == other || inode == otherInode && boot != otherBoot
}

func (p Parent) inodeAndBoot() (inode, boot string) {
	inode, rest, _ := strings.Cut(string(p), " ")
	_, boot, _ = strings.Cut(rest, " ")
	return inode, boot
}
