//go:build !linux

package child

import "syscall"

// Only Linux can arrange it; elsewhere a child ends at its next write to us.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{} }
