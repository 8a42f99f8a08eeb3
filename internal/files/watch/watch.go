// Package watch tells which paths of a tree may have changed.
//
// On Linux it uses fanotify where that is allowed, and else inotify. It writes nothing to the tree.
package watch

// A Root is a tree to watch.
type Root struct {
	// Path need not exist, nor be a directory. A symbolic link is followed if a slash comes after it.
	Path string
	// OneFileSystem leaves out what is mounted below Path.
	OneFileSystem bool
}

// A Change names an entry that may have been made, changed or removed.
type Change struct {
	// Root is the index of the Root.
	Root int
	// Path is relative to the Root, which itself is ".".
	Path string
	// Subtree says that all below Path may have changed too, as when a directory is made, renamed or removed.
	Subtree bool
	// Written says that a file's content may have changed, even if its size and time have not.
	Written bool
	// Again says that the file has been reported, and may have been written since without a trace. It is no sign of life.
	Again bool
	// Mounted says that a file system is at Path, and may be a new one. It comes with Subtree.
	Mounted bool
}

// A Listener is told what a Watcher sees. Its methods are called one at a time, and must not wait for the Watcher.
type Listener interface {
	// Changed takes changes that a look from now on will see.
	Changed(changes []Change)
	// Gap says that changes were lost, in any Root.
	Gap(why string)
	// Blind says that changes at or below a path are not seen.
	Blind(root int, path, why string)
	// Warn tells of a kind of write that is not seen, and that no comparison is asked for.
	Warn(message string)
	// Skips reports whether nothing below a directory matters. It must always give the same answer.
	// It only saves work: changes below the directory may still be given.
	Skips(root int, dir string) bool
}

// A BatchSkipper is a Listener for which each question is slow, so that it is asked about many directories at once.
type BatchSkipper interface {
	SkipsEach(root int, dirs []string) []bool
}
