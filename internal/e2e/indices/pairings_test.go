package indices

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/harness"
	"syncpipe/internal/e2e/scenario"
	"syncpipe/internal/lab/opensearch"
)

// readBeforehand is a line that says where a scenario runs, and does nothing while it does.
var readBeforehand = scenario.Positive(func(*testscript.TestScript, []string) {})

var (
	bothDirectionsLine = regexp.MustCompile(`(?m)^both-directions$`)
	everyVersionLine   = regexp.MustCompile(`(?m)^every-version$`)
	needsLine          = regexp.MustCompile(`(?m)^needs (.+)$`)
)

// migrations have each version of Elasticsearch as a source and as a target.
var migrations = []direction{
	between(opensearch.ES5, opensearch.ES7), between(opensearch.ES6, opensearch.ES8),
	between(opensearch.ES7, opensearch.V3), between(opensearch.V2, opensearch.ES7),
	between(opensearch.ES5, opensearch.ES60), between(opensearch.ES60, opensearch.ES6),
	between(opensearch.ES8, opensearch.ES9), between(opensearch.ES9, opensearch.ES5),
}

// scenarioDirections lists each direction with the line that a scenario must have to run in it, or nil.
func scenarioDirections() map[direction]*regexp.Regexp {
	directions := map[direction]*regexp.Regexp{forward: nil}
	if testing.Short() {
		return directions
	}
	directions[backward] = bothDirectionsLine
	if clustersAreGiven() || os.Getenv("SYNCPIPE_TEST_CLUSTERS") != "" {
		return directions
	}
	directions[between(opensearch.ES7, opensearch.ES7)] = nil
	for _, d := range migrations {
		directions[d] = everyVersionLine
	}
	return directions
}

func runIndexScenarios(t *testing.T, files []string) {
	for d, line := range scenarioDirections() {
		chosen := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return line != nil && !line.MatchString(readScript(t, file)) })
		if len(chosen) == 0 {
			continue
		}
		t.Run(string(d), func(t *testing.T) {
			t.Parallel()
			pair := d.clusters(t)
			chosen = slices.DeleteFunc(chosen, func(file string) bool { return !pair.meetsNeeds(t, readScript(t, file)) })
			if len(chosen) > 0 {
				scenario.Run(t, testscript.Params{Files: chosen, Setup: d.setUpScenario, Condition: d.condition, Cmds: indexCommands})
			}
		})
	}
}

func readScript(t *testing.T, file string) string {
	t.Helper()
	script, err := os.ReadFile(file)
	harness.Must(t, err)
	return string(script)
}

// meetsNeeds reports whether each word of the script's `needs` lines holds.
func (p clusterPair) meetsNeeds(t *testing.T, script string) bool {
	t.Helper()
	for _, line := range needsLine.FindAllStringSubmatch(script, -1) {
		for need := range strings.FieldsSeq(line[1]) {
			met, err := p.has(need)
			harness.Must(t, err)
			if !met {
				return false
			}
		}
	}
	return true
}

// condition knows [forward], [backward], and all that clusterPair.has does.
func (d direction) condition(name string) (bool, error) {
	if name == string(forward) || name == string(backward) {
		return (name == string(backward)) == (d == backward), nil
	}
	pair, err := d.start()
	if err != nil {
		return false, err
	}
	return pair.has(name)
}

// has reads TRAIT, which both servers must have, or source:TRAIT or target:TRAIT.
func (p clusterPair) has(need string) (bool, error) {
	if trait, found := strings.CutPrefix(need, "source:"); found {
		return hasTrait(p.source, trait)
	}
	if trait, found := strings.CutPrefix(need, "target:"); found {
		return hasTrait(p.target, trait)
	}
	if met, err := hasTrait(p.source, need); !met {
		return false, err
	}
	return hasTrait(p.target, need)
}

// traitModules are the traits that come with a module.
var traitModules = map[string]string{
	"analysis": "analysis-common", "ingest": "ingest-common", "painless": "lang-painless", "reindex": "reindex", "mapper-extras": "mapper-extras",
}

func hasTrait(server *opensearch.Server, trait string) (bool, error) {
	release, ctx := server.Release(), context.Background()
	switch {
	case strings.HasPrefix(trait, "opensearch"), strings.HasPrefix(trait, "elasticsearch"):
		return strings.HasPrefix(string(release), trait), nil
	case strings.HasPrefix(trait, "since-"):
		return release.Since(strings.TrimPrefix(trait, "since-")), nil
	case trait == "join" && !release.Since("6"):
		return false, nil // it has the module, but takes a join field only in an index of a special kind
	case trait == "join":
		return server.HasModule(ctx, "parent-join")
	case trait == "data-streams" && release.IsOpenSearch():
		return true, nil
	case trait == "data-streams" && release.Since("8"):
		return server.HasModule(ctx, "data-streams")
	case trait == "data-streams":
		return server.HasModule(ctx, "x-pack-data-streams")
	case traitModules[trait] != "":
		return server.HasModule(ctx, traitModules[trait])
	}
	return false, fmt.Errorf("unknown condition %q", trait)
}
