package rsync

import (
	"strconv"
	"strings"
	"time"

	"syncpipe/internal/wire"
)

// itemFormat ends the name with "|//", for a name may hold anything but two
// slashes. Given twice, -i lists unchanged entries too.
var itemFormat = []string{"-ii", "--8-bit-output", "--no-motd", "--out-format=%i|%l|%n|//%C@%M|%L"}

// An Event is what a line of rsync's output says of an entry.
type Event int

// The events.
const (
	// Listed is an entry of the source, changed or not.
	Listed Event = iota
	// Deleted is an entry of the target that is removed.
	Deleted
	// NotEmpty is a directory of the target that stays because it holds something.
	NotEmpty
	// Unsupported is an entry of the source that rsync leaves out for its type,
	// as it does a device for an ordinary user.
	Unsupported
)

// An Item is a line of rsync's output.
type Item struct {
	Event Event
	Path  string
	// Type is known for Listed; of a Deleted entry, only whether it is a directory.
	Type wire.FileType
	Size int64
	// modified is the source's time, as rsync spells it.
	modified string
	// Unread means, under --checksum, that the source's file couldn't be read:
	// rsync then takes its checksum for 0, without a word.
	Unread bool
	// New means that the target has no entry of this type there.
	New bool
	// FromBasis means that it is made on the target's side, as from a file under --link-dest or --copy-dest.
	FromBasis bool
	// Linked marks a hard link other than the first of its group. Leader is
	// the first, unless the target has the two linked already.
	Linked bool
	Leader string
	// Why is empty for an entry that is new or unchanged.
	Why []wire.Reason
}

// Changed reports whether rsync has something to do for a Listed entry.
func (i Item) Changed() bool { return i.New || len(i.Why) > 0 }

// Modified returns the modification time of a Listed entry. If that can't be read, it returns the present.
func (i Item) Modified() time.Time {
	at, err := time.ParseInLocation("2006/01/02-15:04:05", i.modified, time.Local)
	if err != nil {
		return time.Now()
	}
	return at
}

var itemTypes = map[byte]wire.FileType{'f': wire.Regular, 'd': wire.Dir, 'L': wire.Symlink, 'D': wire.Device, 'S': wire.Special}

// ParseItem reads a line, and returns false if it is some other remark.
func ParseItem(line string) (Item, bool) {
	if path, ok := strings.CutPrefix(line, "cannot delete non-empty directory: "); ok {
		return Item{Event: NotEmpty, Path: Unescape(path), Type: wire.Dir}, path != ""
	}
	if path, ok := strings.CutPrefix(line, `skipping non-regular file "`); ok {
		path = strings.TrimSuffix(path, `"`)
		return Item{Event: Unsupported, Path: Unescape(path)}, path != ""
	}
	flags, rest, _ := strings.Cut(line, "|")
	digits, rest, _ := strings.Cut(rest, "|")
	name, rest, _ := strings.Cut(rest, "|//")
	sum, link, _ := strings.Cut(rest, "|")
	sum, modified, _ := strings.Cut(sum, "@")
	name, isDir := strings.CutSuffix(name, "/")
	size, err := strconv.ParseUint(digits, 10, 63)
	if err != nil || name == "" || len(flags) != len("*deleting  ") {
		return Item{}, false
	}
	item := Item{Path: Unescape(name), modified: modified}
	if flags == "*deleting  " {
		item.Event = Deleted
		if isDir {
			item.Type = wire.Dir
		}
		return item, true
	}
	item.Type = itemTypes[flags[1]]
	if item.Type == "" || strings.IndexAny(flags, "<>ch.") != 0 {
		return Item{}, false
	}
	if item.Type == wire.Regular {
		sumIsZero := sum != "" && strings.Trim(sum, "0") == ""
		item.Size, item.Unread = int64(size), size > 0 && sumIsZero
	}
	if leader, ok := strings.CutPrefix(link, " => "); ok {
		item.Leader = Unescape(leader)
	}
	item.Linked = flags[0] == 'h'
	item.FromBasis = (item.Linked || flags[0] == 'c') && item.Type == wire.Regular && item.Leader == "" && flags[2] != '+'
	// Under --compare-dest, a directory that is to be made is compared with the one found there.
	item.New = flags[2] == '+' || flags[0] == 'c' && item.Type == wire.Dir
	if !item.New {
		item.Why = reasons(flags, item)
	}
	return item, true
}

// reasons reads the columns YXcstpoguax, as rsync(1) gives them under --itemize-changes.
func reasons(flags string, item Item) []wire.Reason {
	var why []wire.Reason
	add := func(differs bool, reason wire.Reason) {
		if differs {
			why = append(why, reason)
		}
	}
	sent := flags[0] == '<' || flags[0] == '>'
	size, changed := flags[3] == 's', flags[2] == 'c'
	// Without --times, 'T' marks every file that is sent. It is the reason only if there is no other.
	sentForItsTime := flags[4] == 'T' && sent && !size && !changed
	mtime := flags[4] == 't' || sentForItsTime
	add(flags[0] == 'c' && item.Type == wire.Special, wire.WhyType)
	add(size, wire.WhySize)
	// A file sent for no reason that shows, as under -I, differs in content if at all.
	add(item.Type == wire.Regular && !size && (changed || sent && !mtime), wire.WhyChecksum)
	add(changed && (item.Type == wire.Symlink || item.Type == wire.Device), wire.WhyTarget)
	add(mtime, wire.WhyMtime)
	add(flags[5] == 'p', wire.WhyMode)
	add(flags[6] == 'o', wire.WhyOwner)
	add(flags[7] == 'g', wire.WhyGroup)
	add(flags[8] == 'u' || flags[8] == 'b', wire.WhyAtime)
	add(flags[8] == 'n' || flags[8] == 'b', wire.WhyCrtime)
	add(flags[9] == 'a', wire.WhyACL)
	add(flags[10] == 'x', wire.WhyXattr)
	add(item.Leader != "", wire.WhyLinks)
	return why
}

// Unescape undoes rsync's \#ooo in one pass, so that what it yields isn't read again.
func Unescape(s string) string {
	var out []byte
	for {
		before, after, found := strings.Cut(s, `\#`)
		if !found && out == nil {
			return s
		}
		out = append(out, before...)
		if !found {
			return string(out)
		}
		if b, err := strconv.ParseUint(after[:min(3, len(after))], 8, 8); err == nil && len(after) >= 3 {
			out, s = append(out, byte(b)), after[3:]
		} else {
			out, s = append(out, `\#`...), after
		}
	}
}
