package replication

import "testing"

func TestLogPositionsCompareByNumber(t *testing.T) {
	for _, c := range []struct {
		at, wanted LogPosition
		reaches    bool
	}{
		{LogPosition{"a.b.000002", 4}, LogPosition{"a.b.000001", 900}, true},
		{LogPosition{"log.000002", 899}, LogPosition{"log.000002", 900}, false},
		{LogPosition{"log.000002", 900}, LogPosition{"log.000002", 900}, true},
		{LogPosition{"log.1000000", 4}, LogPosition{"log.999999", 4}, true},
		{LogPosition{"other.000009", 4}, LogPosition{"log.000001", 4}, false},
		{LogPosition{}, LogPosition{}, false},
	} {
		if got := c.at.Reaches(c.wanted); got != c.reaches {
			t.Errorf("%v reaches %v: got %t", c.at, c.wanted, got)
		}
	}
}

func TestMySQLSetsCover(t *testing.T) {
	for _, c := range []struct {
		applied, wanted, origin string
		covers                  bool
	}{
		{"a:1-9,\nb:1", "a:1-9", "a", true},
		{"a:1-8", "a:1-9", "a", false},
		{"a:1-7:9", "a:1-9", "a", false}, // workers may commit out of order
		{"a:5-9", "a:1-9", "a", true},    // filled from a dump
		{"a:1-3:7", "a:1-3:7", "a", true},
		{"b:1-9", "a:1", "a", false},
		{"a:1-9:night:1", "a:1-9:night:1-2", "a:night", false},
		{"a:1:night:1-9", "a:1-9", "a", false},
	} {
		if got := parseMySQLSet(c.applied).covers(parseMySQLSet(c.wanted), c.origin); got != c.covers {
			t.Errorf("%q covers %q for %s: got %t", c.applied, c.wanted, c.origin, got)
		}
	}
}

func TestMariaDBSetsCover(t *testing.T) {
	for _, c := range []struct {
		applied, logged string
		covers          bool
	}{
		{"0-1-9", "0-1-9", true},
		{"0-1-8,0-1-9", "0-1-9", true},
		{"0-1-8,7-1-20", "0-1-9,7-1-20", false},
		{"0-2-12", "0-1-9,0-2-12", true}, // after a change of primary
		{"0-3-50,0-1-8", "0-1-9", false}, // another channel shares the domain
		{"", "0-1-9", false},
	} {
		wanted := position{gtids: parseMariaDBSet(c.logged)}
		if got := wanted.isCoveredOnMariaDB(parseMariaDBSet(c.applied), "0-1"); got != c.covers {
			t.Errorf("%q covers %q: got %t", c.applied, c.logged, got)
		}
	}
}
