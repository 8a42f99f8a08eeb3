// Package codeblocks finds the examples in the manual.
package codeblocks

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// An Block is a code block of the manual.
type Block struct {
	Name string // PAGE:HEADING:N, as "recipes.md:retry-what-failed:2"
	Text string
}

var notInAnchor = regexp.MustCompile(`[^a-z0-9]+`)

// parseExamples finds the indented and the fenced blocks of a page.
func parseExamples(page, markdown string) (all []Block) {
	var heading, block, previous string
	var n int
	var fenced bool
	end := func() {
		if block != "" {
			n++
			all = append(all, Block{fmt.Sprintf("%s:%s:%d", page, heading, n), strings.TrimRight(block, "\n") + "\n"})
		}
		block = ""
	}
	for line := range strings.Lines(markdown) {
		switch code, indented := strings.CutPrefix(line, "    "); {
		case strings.HasPrefix(line, "```"):
			end()
			fenced = !fenced
		case fenced:
			block += line
		case indented && (block != "" || previous == "\n"), line == "\n" && block != "":
			block += code
		case strings.HasPrefix(line, "#"):
			end()
			heading, n = strings.Trim(notInAnchor.ReplaceAllString(strings.ToLower(line), "-"), "-"), 0
		default:
			end()
		}
		previous = line
	}
	end()
	return all
}

// Read reads the README and every page under docs.
func Read(checkout string) (all []Block, err error) {
	pages, err := filepath.Glob(filepath.Join(checkout, "docs", "*.md"))
	if err != nil {
		return nil, err
	}
	for _, page := range append(pages, filepath.Join(checkout, "README.md")) {
		markdown, err := os.ReadFile(page)
		if err != nil {
			return nil, err
		}
		all = append(all, parseExamples(filepath.Base(page), string(markdown))...)
	}
	return all, nil
}
