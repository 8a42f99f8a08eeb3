package wire

import "testing"

func TestWhichRoundALineBelongsTo(t *testing.T) {
	for line, want := range map[string]struct {
		number int64
		ends   bool
	}{
		`{"kind":"file","op":"create","path":"a","round":7}`:                    {7, false},
		`{"kind":"file","op":"create","path":"a","round":7,"note":"mine"}`:      {7, false},
		`{"kind": "table", "op": "create", "round": 7, "table": "a.b"}` + "\r":  {7, false},
		`{"number":7,"kind":"round"}`:                                           {7, true},
		`{"kind":"doc","op":"create","id":"1","source":{"a":1,"round":7}}`:      {},
		`{"kind":"doc","op":"create","id":"1","source":{"kind":"round"},"n":7}`: {},
		`{"kind":"boxing","round":7}`:                                           {},
		`any "round" text`:                                                      {},
	} {
		number, end := new(RoundReader).Read([]byte(line))
		if number != want.number || (end != nil) != want.ends {
			t.Errorf("%s: round %d, end %v", line, number, end)
		}
	}
}
