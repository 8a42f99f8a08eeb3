//go:build linux

package faults

import (
	"fmt"
	"strconv"
	"strings"
)

// Side is the source or the target.
type Side int

// The two sides.
const (
	Source Side = iota
	Target
)

func (s Side) String() string { return [...]string{"source", "target"}[s] }

// A Store is a source and a target of one kind. It reads and writes them with
// none of the product's code, and past the proxies.
type Store interface {
	// Servers returns the addresses that proxies must stand in front of.
	Servers() (source, target string)
	// Layouts is the number of ways in which commands can do the job.
	Layouts() int
	Commands(layout int, via Route) (finder, apply []string)

	Write(Side, Items) error
	Read(Side) (Items, error)

	// Crash kills a server and calls down; it returns once the server is back.
	Crash(s Side, down func()) error
	// FillTarget leaves the target no room until free is called.
	FillTarget() (free func() error, err error)

	// Busy names work that the servers still do for a pipeline.
	Busy() ([]string, error)
	// Litter names what has been left on a side since ClearLitter.
	Litter(Side) ([]string, error)
	ClearLitter() error
}

// A Route is the proxies' addresses. Each stage has its own, so that a moment
// in a connection is one in that stage's work.
type Route struct{ FinderSource, FinderTarget, ApplySource, ApplyTarget string }

// Items are files, rows or documents, as versions by key.
type Items map[int]int

// The versions with a meaning of their own, and the range of keys.
const (
	Absent = 0  // the version that deletes an item
	torn   = -1 // what Read makes of a content that no version has

	Keys = 400
	// BulkyKey holds more than any stage keeps in memory, or a table has room set aside for.
	BulkyKey  = Keys
	bulkySize = 9 << 20
)

// ItemName is the name of the file, the key of the row, or the id of the document.
func ItemName(key int) string { return fmt.Sprintf("k%04d", key) }

// Content is what that version of an item holds.
func Content(key, version int) string {
	size := 40
	if key == BulkyKey {
		size = bulkySize
	}
	return strconv.Itoa(version) + " " + ItemName(key) + strings.Repeat(".", size)
}

// Add takes an item as it was read. It passes over other names.
func (all Items) Add(called, text string) {
	key, err := strconv.Atoi(strings.TrimPrefix(called, "k"))
	if err != nil {
		return
	}
	digits, _, _ := strings.Cut(text, " ")
	if all[key], err = strconv.Atoi(digits); err != nil || text != Content(key, all[key]) {
		all[key] = torn
	}
}
