//go:build linux

package faults

import (
	"fmt"
	"strconv"
	"strings"
)

type side int

const (
	source side = iota
	target
)

// A store is a source and a target of one kind. It reads and writes them with
// none of the product's code, and past the proxies.
type store interface {
	// servers returns the addresses that proxies must stand in front of.
	servers() (source, target string)
	// layouts is the number of ways in which commands can do the job.
	layouts() int
	commands(layout int, via route) (finder, apply []string)

	write(side, items) error
	read(side) (items, error)

	// crash kills a server and calls down; it returns once the server is back.
	crash(s side, down func()) error
	// fillTarget leaves the target no room until free is called.
	fillTarget() (free func() error, err error)

	// busy names work that the servers still do for a pipeline.
	busy() ([]string, error)
	// litter names what has been left on a side since clearLitter.
	litter(side) ([]string, error)
	clearLitter() error
}

// A route is the proxies' addresses. Each stage has its own, so that a moment
// in a connection is one in that stage's work.
type route struct{ finderSource, finderTarget, applySource, applyTarget string }

// items are files, rows or documents, as versions by key.
type items map[int]int

const (
	absent = 0  // the version that deletes an item
	torn   = -1 // what read makes of a content that no version has

	keys = 400
	// bulkyKey holds more than any stage keeps in memory, or a table has room set aside for.
	bulkyKey = keys
)

func name(key int) string { return fmt.Sprintf("k%04d", key) }

func content(key, version int) string {
	size := 40
	if key == bulkyKey {
		size = 9 << 20
	}
	return strconv.Itoa(version) + " " + name(key) + strings.Repeat(".", size)
}

// add takes an item as it was read. It passes over other names.
func (all items) add(called, text string) {
	key, err := strconv.Atoi(strings.TrimPrefix(called, "k"))
	if err != nil {
		return
	}
	digits, _, _ := strings.Cut(text, " ")
	if all[key], err = strconv.Atoi(digits); err != nil || text != content(key, all[key]) {
		all[key] = torn
	}
}
