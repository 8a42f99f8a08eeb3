package tables

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"syncpipe/internal/e2e/harness"
)

// A pairing is the flavours of source and target, as "mariadb-8.4".
type pairing string

const (
	defaultPairing pairing = "mariadb-mariadb"
	// givenPairing is the servers that the environment names.
	givenPairing pairing = "given"
)

var (
	pairingSets = map[string][]pairing{
		"one":  {defaultPairing},
		"same": {defaultPairing, "8.4-8.4"},
		"each": {defaultPairing, "8.4-8.4", "5.7-5.7", "9.6-9.6"},
		"main": {defaultPairing, "8.4-8.4", "mariadb-8.4", "8.4-mariadb"},
		"all":  {defaultPairing, "8.4-8.4", "mariadb-8.4", "8.4-mariadb", "5.7-5.7", "9.6-9.6"},
	}
	pairingName  = regexp.MustCompile(`^(mariadb|5\.7|8\.4|9\.6)-(mariadb|5\.7|8\.4|9\.6)$`)
	pairingsLine = regexp.MustCompile(`(?m)^pairings (.+)$`)
)

// parsePairings reads words that each name a set or a pairing.
func parsePairings(words string) (pairings []pairing, err error) {
	for word := range strings.FieldsSeq(words) {
		switch set, isSet := pairingSets[word]; {
		case isSet:
			pairings = append(pairings, set...)
		case pairingName.MatchString(word):
			pairings = append(pairings, pairing(word))
		default:
			return nil, fmt.Errorf("unknown pairing %q; want one, same, each, main, all, or a pairing such as 8.4-mariadb", word)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(pairings))), nil
}

// choosePairings returns the pairings for a test that asks for these words, when the run asks for
// those of override. A test that spells out a pairing may work on no others, so it keeps to its own.
func choosePairings(words, override string) ([]pairing, error) {
	own, err := parsePairings(words)
	if err != nil || override == "" {
		return own, err
	}
	wanted, err := parsePairings(override)
	if err != nil {
		return nil, fmt.Errorf("SYNCPIPE_TEST_PAIRINGS: %w", err)
	}
	spellsOut := slices.ContainsFunc(strings.Fields(words), pairingName.MatchString)
	switch {
	case !spellsOut:
		return wanted, nil
	case override == "all":
		return own, nil
	}
	return slices.DeleteFunc(own, func(p pairing) bool { return !slices.Contains(wanted, p) }), nil
}

// pairingsFor returns the pairings that this run is to use for a test that asks for these words.
func pairingsFor(t *testing.T, words string) []pairing {
	t.Helper()
	if os.Getenv("SYNCPIPE_TEST_SOURCE") != "" {
		return []pairing{givenPairing}
	}
	override := os.Getenv("SYNCPIPE_TEST_PAIRINGS")
	if override == "" && testing.Short() {
		override = "one"
	}
	pairings, err := choosePairings(words, override)
	harness.Must(t, err)
	return pairings
}

// pairingsOf returns the pairings that this run is to use for a scenario.
func pairingsOf(t *testing.T, file string) []pairing {
	t.Helper()
	script, err := os.ReadFile(file)
	harness.Must(t, err)
	if line := pairingsLine.FindSubmatch(script); line != nil {
		return pairingsFor(t, string(line[1]))
	}
	return pairingsFor(t, "one")
}

func TestPairingsAreChosen(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ words, override, want string }{
		{"one", "", "[mariadb-mariadb]"},
		{"one same 8.4-5.7", "", "[8.4-5.7 8.4-8.4 mariadb-mariadb]"},
		{"one", "same", "[8.4-8.4 mariadb-mariadb]"},
		{"all", "8.4-5.7", "[8.4-5.7]"},
		{"one mariadb-8.4", "mariadb-8.4 9.6-9.6", "[mariadb-8.4]"},
		{"mariadb-5.7", "one", "[]"},
		{"mariadb-5.7", "all", "[mariadb-5.7]"},
	} {
		got, err := choosePairings(c.words, c.override)
		if err != nil || fmt.Sprint(got) != c.want {
			t.Errorf("%q in a run on %q gives %v, %v; want %s", c.words, c.override, got, err, c.want)
		}
	}
	if got, err := choosePairings("one", "8.4"); err == nil {
		t.Errorf("half a pairing gives %v, want an error", got)
	}
}
