// Package files tests find-diff, apply files and rsyncnow from outside.
//
// Its scenarios have the commands of package scenario, and:
//
//	tmpfs DIR SIZE
//		Mount a file system of that size (64k, 1m) on a new DIR. Needs root.
//	caseblind BACKING DIR
//		Show BACKING at a new DIR that ignores case, as macOS does. Needs FUSE.
package files
