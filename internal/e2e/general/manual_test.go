package general

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/e2e/codeblocks"
	"syncpipe/internal/e2e/harness"
)

// untested are the blocks that no scenario needs to name.
var untested = []string{
	// Synopses.
	"commands.md:batch:1", "commands.md:apply:1", "syncpipe.md:usage:1",
	// A sample of a summary.
	"report.md:the-summary:1",
	// Samples of records.
	"records.md:the-stream:1", "records.md:row-and-table-records:1", "records.md:doc-and-index-records:1",
	"records.md:object-records:1", "records.md:the-error-record:1", "records.md:rounds:1",
	// Diagrams.
	"README.md:syncpipe:2", "architecture.md:architecture:1",
	// Commands that run the suite, or need a cluster's scheduler.
	"README.md:install:2", "testing.md:the-fault-suite:1", "testing.md:the-comparison-with-rsync:1",
	"scale.md:slurm:2",
}

func TestEveryExampleHasAScenario(t *testing.T) {
	t.Parallel()
	scenarios, err := filepath.Glob(filepath.Join(harness.Product.Checkout, "testdata", "*", "*.txtar"))
	harness.Must(t, err)
	wholeCluster, err := filepath.Glob(filepath.Join(harness.Product.Checkout, "internal/e2e/indices/testdata/whole-cluster/*.txtar"))
	harness.Must(t, err)
	named := slices.Clone(untested)
	naming := regexp.MustCompile(`(?m)^example \S+ (\S+)`)
	for _, scenario := range slices.Concat(scenarios, wholeCluster) {
		script, err := os.ReadFile(scenario)
		harness.Must(t, err)
		for _, match := range naming.FindAllSubmatch(script, -1) {
			named = append(named, string(match[1]))
		}
	}
	examples, err := codeblocks.Read(harness.Product.Checkout)
	harness.Must(t, err)
	for _, e := range examples {
		if !slices.Contains(named, e.Name) {
			t.Errorf("no scenario runs %s:\n%s", e.Name, e.Text)
		}
	}
	for _, name := range untested {
		if !slices.ContainsFunc(examples, func(e codeblocks.Block) bool { return e.Name == name }) {
			t.Errorf("%s is listed as untested, but the manual has no such block", name)
		}
	}
}

func TestTheReadmeListsEveryPage(t *testing.T) {
	t.Parallel()
	readme, err := os.ReadFile(filepath.Join(harness.Product.Checkout, "README.md"))
	harness.Must(t, err)
	pages, err := filepath.Glob(filepath.Join(harness.Product.Checkout, "docs", "*.md"))
	harness.Must(t, err)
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
	examples, err := codeblocks.Read(harness.Product.Checkout)
	harness.Must(t, err)
	for _, e := range examples {
		if bare.MatchString(e.Text) {
			t.Errorf("%s gives batch no flag:\n%s", e.Name, e.Text)
		}
	}
}
