package lab

import "testing"

// Among 500 ports picked without a claim, some would be the same.
func TestPortIsGivenOutOnce(t *testing.T) {
	seen := map[int]bool{}
	for range 500 {
		port, claim, err := claimForChild(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = claim.Close() })
		if seen[port] {
			t.Fatalf("port %d was given out twice", port)
		}
		seen[port] = true
	}
}
