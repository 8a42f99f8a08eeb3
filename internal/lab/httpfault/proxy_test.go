package httpfault

import "testing"

// Among 500 ports that the system chose, some would be the same.
func TestAProxyThatIsDownKeepsItsPort(t *testing.T) {
	down := map[string]*Proxy{}
	for range 500 {
		p, err := Start("http://127.0.0.1:1", Options{})
		if err != nil {
			t.Fatal(err)
		}
		p.Close()
		if down[p.URL] != nil {
			t.Fatalf("%s was given out twice", p.URL)
		}
		down[p.URL] = p
	}
}
