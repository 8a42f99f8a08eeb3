package remote

import (
	"bytes"
	"encoding/gob"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"syncpipe/internal/files/listing"
)

// Whatever a far side sends, an answer that passes the check names only entries of its own span, once each.
func FuzzSpanAnswer(f *testing.F) {
	withExtras := listing.Item{Name: "c", Mode: unix.S_IFDIR, Extras: listing.Extras{ACLs: "1", Xattrs: "2"}, ExtrasErr: &listing.Error{Denied: true}}
	for _, a := range []answer{itemsNamed("b", "c"), {Items: []listing.Item{withExtras}}, {Same: true, Links: []linksAt{{At: 0}}}, {Cuts: []string{"b"}}} {
		var encoded bytes.Buffer
		if err := gob.NewEncoder(&encoded).Encode(a); err != nil {
			f.Fatal(err)
		}
		f.Add(encoded.Bytes())
	}
	span := listing.Span{After: "a", UpTo: "x"}
	f.Fuzz(func(t *testing.T, encoded []byte) {
		var a answer
		ours := listing.Digest{Hash: "ours", Items: itemsNamed("b").Items}
		if gob.NewDecoder(bytes.NewReader(encoded)).Decode(&a) != nil || checkSpanAnswer(&a, span, ours) != nil {
			return
		}
		withLinks(ours.Items, a.Links)
		seen := map[string]bool{}
		for _, name := range listing.Names(a.Items) {
			if seen[name] || !span.Has(name) || strings.ContainsAny(name, "/\x00") {
				t.Errorf("the name %q was let through", name)
			}
			seen[name] = true
		}
	})
}
