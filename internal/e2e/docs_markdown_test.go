package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// An example is a code block of the manual.
type example struct {
	name string // PAGE:HEADING:N, as "recipes.md:retry-what-failed:2"
	text string
}

var notInAnchor = regexp.MustCompile(`[^a-z0-9]+`)

// parseExamples finds the indented and the fenced blocks of a page.
func parseExamples(page, markdown string) (all []example) {
	var heading, block, previous string
	var n int
	var fenced bool
	end := func() {
		if block != "" {
			n++
			all = append(all, example{fmt.Sprintf("%s:%s:%d", page, heading, n), strings.TrimRight(block, "\n") + "\n"})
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

// readExamples reads the README and every page under docs.
func readExamples() (all []example, err error) {
	pages, err := filepath.Glob(filepath.Join(product.Checkout, "docs", "*.md"))
	if err != nil {
		return nil, err
	}
	for _, page := range append(pages, filepath.Join(product.Checkout, "README.md")) {
		markdown, err := os.ReadFile(page)
		if err != nil {
			return nil, err
		}
		all = append(all, parseExamples(filepath.Base(page), string(markdown))...)
	}
	return all, nil
}

func TestExamplesAreFoundInMarkdown(t *testing.T) {
	t.Parallel()
	got := parseExamples("p.md", "# One, `two`\n\n    a\n\n      b\n\n- item\n    continued\n\n```sh\n# c\n```\n## Next\n\n    d")
	want := []example{{"p.md:one-two:1", "a\n\n  b\n"}, {"p.md:one-two:2", "# c\n"}, {"p.md:next:1", "d\n"}}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// untested are the blocks that no scenario needs to name.
var untested = []string{
	// Synopses.
	"files.md:find-diff:1", "files.md:apply-files:1", "files.md:rsyncnow:1", "indices.md:esdump:1",
	"records.md:batch:1", "records.md:apply:1", "tables.md:tblhash:1", "tables.md:db-sync:1",
	// Samples of records.
	"records.md:the-stream:1", "records.md:row-and-table-records:1", "records.md:doc-and-index-records:1",
	"records.md:the-error-record:1",
	// Diagrams.
	"README.md:syncpipe:1", "architecture.md:architecture:1",
	// Commands that run the suite, or need a cluster's scheduler.
	"README.md:install:2", "indices.md:elasticsearch-and-opensearch-indices:2", "reliability.md:the-fault-suite:1",
	"scale.md:slurm:2",
}

func TestEveryExampleHasAScenario(t *testing.T) {
	t.Parallel()
	scenarios, err := filepath.Glob(filepath.Join(product.Checkout, "testdata", "*", "*.txtar"))
	must(t, err)
	named := slices.Clone(untested)
	naming := regexp.MustCompile(`(?m)^example \S+ (\S+)`)
	for _, scenario := range scenarios {
		script, err := os.ReadFile(scenario)
		must(t, err)
		for _, match := range naming.FindAllSubmatch(script, -1) {
			named = append(named, string(match[1]))
		}
	}
	examples, err := readExamples()
	must(t, err)
	for _, e := range examples {
		if !slices.Contains(named, e.name) {
			t.Errorf("no scenario runs %s:\n%s", e.name, e.text)
		}
	}
	for _, name := range untested {
		if !slices.ContainsFunc(examples, func(e example) bool { return e.name == name }) {
			t.Errorf("%s is listed as untested, but the manual has no such block", name)
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile(filepath.Join(product.Checkout, "README.md"))
	must(t, err)
	pages, err := filepath.Glob(filepath.Join(product.Checkout, "docs", "*.md"))
	must(t, err)
	for _, page := range pages {
		if row := "| [docs/" + filepath.Base(page) + "]"; !strings.Contains(string(readme), row) {
			t.Errorf("the README's table lacks %s", filepath.Base(page))
		}
	}
}

// Debian's own batch refuses a flag. Without one it runs its input as commands.
func TestEveryExampleGivesBatchAFlag(t *testing.T) {
	t.Parallel()
	bare := regexp.MustCompile(`(?m)(^ *|[|;&('"] *|/)batch *($|[|<>;)'"])`)
	examples, err := readExamples()
	must(t, err)
	for _, e := range examples {
		if bare.MatchString(e.text) {
			t.Errorf("%s gives batch no flag:\n%s", e.name, e.text)
		}
	}
}
