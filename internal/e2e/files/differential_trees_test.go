//go:build linux

package files

import (
	"io/fs"
	"maps"
	"math/rand/v2"
	"path"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"syncpipe/internal/e2e/scenario"
	"syncpipe/internal/lab/tree"
)

const filterFile = ".rsync-filter"

// dice draw the trees and the options of one trial.
type dice struct {
	*rand.Rand
	// asRoot allows devices, other owners and trusted attributes.
	asRoot bool
}

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// tree draws a source.
func (d dice) tree() tree.Tree {
	t := tree.Tree{".": d.dir()}
	d.fill(t, ".", 1, 4+d.IntN(5))
	return t
}

// fill adds up to so many entries to a directory.
func (d dice) fill(t tree.Tree, dir string, depth, entries int) {
	for range entries {
		child := path.Join(dir, oneOf(d, names()...))
		if _, taken := t[child]; !taken {
			d.put(t, child, depth)
		}
	}
	if entries > 0 && d.oneIn(4) {
		t[path.Join(dir, filterFile)] = d.filterFile(dir)
	}
}

func (d dice) put(t tree.Tree, name string, depth int) {
	t[name] = d.entry()
	if t[name].Mode.IsDir() && depth < maxDepth {
		d.fill(t, name, depth+1, d.IntN(6))
	}
}

// drift returns what time may have made of a tree. One entry in so many is changed.
func (d dice) drift(from tree.Tree, rarity int) tree.Tree {
	t := tree.Tree{}
	for _, name := range from.Paths() {
		entry, depth := from[name], strings.Count(name, "/")+1
		parentStayed := name == "." || t[path.Dir(name)].Mode.IsDir()
		if _, taken := t[name]; taken || !parentStayed {
			continue
		}
		switch {
		case !d.oneIn(rarity):
			t[name] = entry
		case name == "." || d.oneIn(2):
			t[name] = d.alter(name, entry)
		case path.Base(name) != filterFile && d.oneIn(3):
			d.put(t, name, depth)
		}
	}
	for _, name := range t.Paths() {
		if t[name].Mode.IsDir() && d.oneIn(rarity) {
			d.fill(t, name, strings.Count(name, "/")+2, 1+d.IntN(2))
		}
	}
	d.ageGroup(t)
	return t
}

// ageGroup may change one group of hard links, under all its names alike.
func (d dice) ageGroup(t tree.Tree) {
	group, mtime := oneOf(d, "first group", "second group", "", ""), d.mtime()
	for name, entry := range t {
		if group != "" && entry.Inode == group {
			entry.Mtime = mtime
			t[name] = entry
		}
	}
}

// alter changes one thing about an entry.
func (d dice) alter(name string, e tree.Entry) tree.Entry {
	if e.Inode != "" {
		e.Inode = ""
		return e
	}
	other := d.like(e)
	if path.Base(name) == filterFile {
		return d.filterFile(path.Dir(name))
	}
	switch oneOf(d, "mode", "time", "content", "content alone", "owner", "xattrs", "xattrs") {
	case "mode":
		e.Mode = other.Mode
	case "time":
		e.Mtime = other.Mtime
	case "content":
		e.Content, e.Sparse, e.Device, e.Mtime = other.Content, other.Sparse, other.Device, other.Mtime
	case "content alone": // which only -c sees
		if e.Mode.IsRegular() && e.Content != "" {
			e.Content = e.Content[:len(e.Content)-1] + "!"
		}
	case "owner":
		e.UID, e.GID = other.UID, other.GID
	case "xattrs":
		e.Xattrs = other.Xattrs
	}
	return e
}

func (d dice) entry() tree.Entry {
	types := []fs.FileMode{0, 0, 0, 0, fs.ModeDir, fs.ModeDir, fs.ModeDir, fs.ModeSymlink, fs.ModeNamedPipe}
	if d.asRoot {
		types = append(types, oneOf(d, fs.ModeDevice, fs.ModeDevice|fs.ModeCharDevice))
	}
	if d.oneIn(5) {
		return hardLink(oneOf(d, "first group", "second group"))
	}
	return d.like(tree.Entry{Mode: oneOf(d, types...)})
}

// hardLink gives each group a size that no other file has. Else the target could
// link files that the source does not, and rsync's result would depend on its order.
func hardLink(group string) tree.Entry {
	entry := tree.Entry{Mode: 0o644, Mtime: scenario.ArchiveTime.Unix(), Content: group, Inode: group}
	if group == "second group" {
		entry.Xattrs = map[string]string{"user.a": "linked"}
	}
	return entry
}

func (d dice) dir() tree.Entry { return d.like(tree.Entry{Mode: fs.ModeDir}) }

// like draws an entry of the same type.
func (d dice) like(model tree.Entry) tree.Entry {
	e := tree.Entry{Mode: model.Mode.Type(), Mtime: d.mtime()}
	switch e.Mode {
	case 0:
		e.Mode = oneOf[fs.FileMode](d, 0o644, 0o644, 0o755, 0o400, 0o660)
		if d.asRoot && d.oneIn(8) {
			e.Mode = fs.ModeSetuid | 0o755
		}
		e.Content, e.Sparse = d.content()
		e.Xattrs = d.xattrs(tree.AccessACL)
	case fs.ModeDir:
		e.Mode |= oneOf[fs.FileMode](d, 0o755, 0o755, 0o555, 0o700, fs.ModeSetgid|0o775, fs.ModeSticky|0o777)
		e.Xattrs = d.xattrs(tree.AccessACL, tree.DefaultACL)
	case fs.ModeSymlink:
		e.Content = oneOf(d, "a", ".", "b/a", "nowhere")
	case fs.ModeNamedPipe:
		e.Mode |= oneOf[fs.FileMode](d, 0o644, 0o600)
	default:
		// No driver has this major number, which Linux keeps for examples.
		e.Mode, e.Device = e.Mode|oneOf[fs.FileMode](d, 0o644, 0o600), unix.Mkdev(42, oneOf[uint32](d, 1, 2))
	}
	if d.asRoot && d.oneIn(3) {
		e.UID, e.GID = oneOf(d, 0, 1, 4242), oneOf(d, 0, 1, 4243)
	}
	return e
}

func (d dice) mtime() int64 { return scenario.ArchiveTime.Unix() + 10*d.Int64N(3) }

// content has sizes on both sides of those that --max-size and --min-size are drawn with.
func (d dice) content() (content string, sparse bool) {
	zeros := strings.Repeat("\x00", 200<<10)
	if d.oneIn(5) {
		return oneOf(d, "head"+zeros+"tail", zeros+"tail", "head"+zeros, zeros), !d.oneIn(4)
	}
	return oneOf(d, "", "x", "y", "long", strings.Repeat("1", 1024), strings.Repeat("2", 1025)), false
}

func (d dice) xattrs(acls ...string) map[string]string {
	xattrs := map[string]string{}
	plain := []string{"user.a", "user.b c"}
	if d.asRoot {
		plain = append(plain, "trusted.t")
	}
	for _, name := range plain {
		if d.oneIn(5) {
			// rsync sends a value of more than 32 bytes as a checksum first.
			xattrs[name] = oneOf(d, "", "v", "\x00\xff", strings.Repeat("long ", 8), strings.Repeat("LONG ", 8))
		}
	}
	for _, name := range acls {
		if d.oneIn(5) {
			xattrs[name] = tree.ACL(oneOf[uint32](d, 1, 4242), oneOf[uint32](d, 1, 4243), oneOf[uint16](d, 4, 7))
		}
	}
	return xattrs
}

func (d dice) filterFile(dir string) tree.Entry {
	var rules string
	for range 1 + d.IntN(2) {
		rules += d.rule() + "\n"
	}
	// rsync reads the directory's own name as a part of an anchored pattern, and we take it for text.
	if strings.ContainsAny(dir, `[\`) {
		rules = strings.ReplaceAll(rules, " /", " ")
	}
	return tree.Entry{Mode: 0o644, Mtime: d.mtime(), Content: rules}
}

func (d dice) rule() string {
	return oneOf(d, "- ", "- ", "- ", "+ ", "P ", "H ", "exclude ", "-p ") +
		oneOf(d, "", "", "", "/") + oneOf(d, "a", "b", "*.txt", "?", "[a-c]", ".d", "e f", "#g", `\*`, "*/a", "**/b", "* *") +
		oneOf(d, "", "", "", "/", "/***")
}

// below returns a tree that holds t at top, with plain directories above it.
func below(top string, t tree.Tree) tree.Tree {
	whole := tree.Tree{}
	for dir := top; dir != "."; {
		dir = path.Dir(dir)
		whole[dir] = tree.Entry{Mode: fs.ModeDir | 0o755, Mtime: scenario.ArchiveTime.Unix()}
	}
	for name, entry := range t {
		whole[path.Join(top, name)] = entry
	}
	return whole
}

// without returns a tree that lacks an entry, and all below it.
func without(t tree.Tree, name string) tree.Tree {
	rest := maps.Clone(t)
	maps.DeleteFunc(rest, func(other string, _ tree.Entry) bool { return other == name || strings.HasPrefix(other, name+"/") })
	return rest
}

func pathsOfAll(trees ...tree.Tree) []string {
	all := tree.Tree{}
	for _, t := range trees {
		maps.Copy(all, t)
	}
	return slices.DeleteFunc(all.Paths(), func(name string) bool { return name == "." })
}
