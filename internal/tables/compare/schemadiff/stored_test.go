package schemadiff

import (
	"math/rand/v2"
	"slices"
	"testing"

	"syncpipe/internal/tables/mysql/catalog"
	"syncpipe/internal/tables/mysql/ddl/stored"
)

func TestTriggersEndUpInTheOrderOfTheSource(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	draw := func() (entries []catalog.Entry) {
		for _, letter := range random.Perm(6)[:random.IntN(7)] {
			entries = append(entries, catalog.Entry{Kind: stored.Trigger, Name: string(rune('a' + letter))})
		}
		return entries
	}
	for range 1000 {
		source, target := draw(), draw()
		places := placesOfTriggers(source, target)
		got := slices.DeleteFunc(slices.Clone(target), func(e catalog.Entry) bool { return !slices.Contains(source, e) })
		for _, entry := range source {
			place, bodyDiffers := places[entry], random.IntN(4) == 0
			if slices.Contains(got, entry) && !place.isWrong && !bodyDiffers {
				continue
			}
			got = slices.DeleteFunc(got, func(e catalog.Entry) bool { return e == entry })
			at := len(got)
			if place.follows != "" {
				at = 1 + slices.IndexFunc(got, func(e catalog.Entry) bool { return e.Name == place.follows })
			} else if place.precedes != "" {
				at = slices.IndexFunc(got, func(e catalog.Entry) bool { return e.Name == place.precedes })
			}
			got = slices.Insert(got, at, entry)
		}
		if !slices.Equal(got, source) {
			t.Fatalf("from %v came %v, want %v", target, got, source)
		}
	}
}
