package files

import (
	"io/fs"
	"path"
	"runtime"
	"strings"

	"pgregory.net/rapid"

	"syncpipe/internal/e2e/scenario"
	"syncpipe/internal/lab/tree"
)

// names are few, so that rules often match and both trees often hold the same path.
func names() []string {
	names := []string{"a", "b", "c.txt", ".d", "e f", "#g", ";h", "-i", "*", "[a]", "j\nk", `l\#012`, "m -> n", "ö"}
	if runtime.GOOS != "darwin" { // which takes only UTF-8
		names = append(names, "\xff")
	}
	return names
}

const maxDepth = 3

type treePair struct{ source, target tree.Tree }

func drawTreePair(t *rapid.T) treePair {
	pair := treePair{tree.Tree{".": drawDir(t)}, tree.Tree{".": drawDir(t)}}
	pair.fill(t, ".", 1)
	return pair
}

// fill draws what is in dir, on each side on which dir is a directory.
func (p treePair) fill(t *rapid.T, dir string, depth int) {
	inSource, inTarget := p.source[dir].Mode.IsDir(), p.target[dir].Mode.IsDir()
	if depth > maxDepth || !inSource && !inTarget {
		return
	}
	children := rapid.SliceOfNDistinct(rapid.SampledFrom(names()), maxDepth-depth, 6, rapid.ID)
	for _, name := range children.Draw(t, "names") {
		child, entry := path.Join(dir, name), drawEntry(t)
		fate := rapid.SampledFrom([]string{"differs", "same", "new", "extra"}).Draw(t, "fate")
		if inSource && fate != "extra" {
			p.source[child] = entry
		}
		if fate == "differs" {
			entry = drawEntry(t)
		}
		if entry.Inode != "" && rapid.Bool().Draw(t, "copied apart") {
			entry.Inode = ""
		}
		if inTarget && fate != "new" {
			p.target[child] = entry
		}
		p.fill(t, child, depth+1)
	}
}

func drawEntry(t *rapid.T) tree.Entry {
	switch rapid.SampledFrom([]string{"dir", "file", "dir", "file", "link", "symlink", "fifo"}).Draw(t, "type") {
	case "dir":
		return drawDir(t)
	case "symlink":
		to := rapid.SampledFrom([]string{"a", ".", "b/a", "nowhere"}).Draw(t, "to")
		return tree.Entry{Mode: fs.ModeSymlink, Mtime: drawTime(t), Content: to}
	case "fifo":
		return tree.Entry{Mode: fs.ModeNamedPipe | drawMode(t, 0o644, 0o600), Mtime: drawTime(t)}
	case "link":
		// Each group has a size that no other file has. Else the target could link
		// files that the source does not, and rsync's result would depend on its order.
		group := rapid.SampledFrom([]string{"first group", "second group"}).Draw(t, "group")
		return tree.Entry{Mode: 0o644, Mtime: scenario.ArchiveTime.Unix(), Content: group, Inode: group}
	default:
		content := rapid.SampledFrom([]string{"", "x", "y", "long"}).Draw(t, "content")
		return tree.Entry{Mode: drawMode(t, 0o644, 0o755, 0o400), Mtime: drawTime(t), Content: content}
	}
}

func drawDir(t *rapid.T) tree.Entry {
	return tree.Entry{Mode: fs.ModeDir | drawMode(t, 0o755, 0o555, 0o700), Mtime: drawTime(t)}
}

func drawMode(t *rapid.T, modes ...fs.FileMode) fs.FileMode {
	return rapid.SampledFrom(modes).Draw(t, "mode")
}

func drawTime(t *rapid.T) int64 {
	return scenario.ArchiveTime.Unix() + rapid.Int64Range(0, 1).Draw(t, "mtime")
}

// drawRules returns flags that rsync and find-diff both take.
func drawRules(t *rapid.T) []string {
	part := rapid.SampledFrom([]string{"a", "b", "*.txt", "?", "[a-c]", "[!a]", ".*", "e f", "#g", `\*`, "*", "**", "*[[:space:]]*", "src"})
	rule := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"--exclude=", "--exclude=", "--include="}).Draw(t, "flag") +
			rapid.SampledFrom([]string{"", "", "/"}).Draw(t, "anchor") +
			strings.Join(rapid.SliceOfN(part, 1, 2).Draw(t, "parts"), "/") +
			rapid.SampledFrom([]string{"", "", "/", "/***"}).Draw(t, "end")
	})
	return rapid.SliceOfN(rule, 0, 4).Draw(t, "rules")
}
