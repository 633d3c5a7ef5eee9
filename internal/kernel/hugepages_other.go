//go:build !linux

package kernel

func adviseHugePages(_, _ uintptr) {}
