package general

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"syncpipe/internal/e2e/harness"
)

var (
	fencedBlock = regexp.MustCompile("(?ms)^```.*?^```")
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	linkTarget  = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	namedPage   = regexp.MustCompile(`\bdocs/[\w-]+\.md(#[\w-]+)?`)
)

// anchorsOf returns the anchors that GitHub gives to the headings of a page.
func anchorsOf(markdown string) (anchors []string) {
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(fencedBlock.ReplaceAllString(markdown, ""), -1) {
		plain := strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		anchor := plain
		if seen[plain] > 0 {
			anchor = fmt.Sprintf("%s-%d", plain, seen[plain])
		}
		seen[plain]++
		anchors = append(anchors, anchor)
	}
	return anchors
}

// follow returns an error unless a relative link on a page leads to a file, and to a heading if it names one.
func follow(checkout fs.FS, page, link string) error {
	file, anchor, hasAnchor := strings.Cut(link, "#")
	if file != "" {
		page = path.Join(path.Dir(page), file)
	}
	if !hasAnchor {
		_, err := fs.Stat(checkout, page)
		return err
	}
	markdown, err := fs.ReadFile(checkout, page)
	if err != nil {
		return err
	}
	if !slices.Contains(anchorsOf(string(markdown)), anchor) {
		return fmt.Errorf("%s has no heading for #%s", page, anchor)
	}
	return nil
}

func TestFollowTellsGoodLinksFromBad(t *testing.T) {
	t.Parallel()
	checkout := fstest.MapFS{
		"README.md": {Data: []byte("# Top\n")},
		"docs/a.md": {Data: []byte("# ela's `file`\n\n## --create\n\n## Limits\n\n## Limits\n\n```sh\n# comment\n```\n")},
	}
	for link, good := range map[string]bool{
		"a.md": true, "../README.md#top": true, "#elas-file": true, "#--create": true, "a.md#limits-1": true,
		"b.md": false, "README.md": false, "b.md#top": false, "#create": false, "#limits-2": false, "#comment": false,
	} {
		if err := follow(checkout, "docs/a.md", link); (err == nil) != good {
			t.Errorf("%s: got %v, want good = %t", link, err, good)
		}
	}
}

func TestEveryLinkOfTheManualResolves(t *testing.T) {
	t.Parallel()
	checkout := os.DirFS(harness.Product.Checkout)
	pages, err := fs.Glob(checkout, "docs/*.md")
	harness.Must(t, err)
	for _, page := range append(pages, "README.md") {
		markdown, err := fs.ReadFile(checkout, page)
		harness.Must(t, err)
		for _, match := range linkTarget.FindAllStringSubmatch(fencedBlock.ReplaceAllString(string(markdown), ""), -1) {
			link := match[1]
			if strings.Contains(link, "://") {
				continue
			}
			if err := follow(checkout, page, link); err != nil {
				t.Errorf("%s links to %s: %v", page, link, err)
			}
		}
	}
}

// Comments, help texts and messages send their readers to pages of the manual.
func TestEveryPageThatTheCodeNamesExists(t *testing.T) {
	t.Parallel()
	checkout := os.DirFS(harness.Product.Checkout)
	check := func(name string, entry fs.DirEntry, err error) error {
		// This file names pages that it makes up.
		if err != nil || !entry.Type().IsRegular() || entry.Name() == "manual_links_test.go" {
			return err
		}
		text, err := fs.ReadFile(checkout, name)
		for _, link := range namedPage.FindAllString(string(text), -1) {
			if err := follow(checkout, "README.md", link); err != nil {
				t.Errorf("%s names %s: %v", name, link, err)
			}
		}
		return err
	}
	for _, folder := range []string{"cmd", "internal", "scripts"} {
		harness.Must(t, fs.WalkDir(checkout, folder, check))
	}
}
