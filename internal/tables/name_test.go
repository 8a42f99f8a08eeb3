package tables

import "testing"

func TestNames(t *testing.T) {
	for _, c := range []struct {
		text string
		name Name
		sql  string
	}{
		{"shop.orders", Name{"shop", "orders"}, "`shop`.`orders`"},
		{"my-db.größe 1", Name{"my-db", "größe 1"}, "`my-db`.`größe 1`"},
		{"`a.b`.`c``d`", Name{"a.b", "c`d"}, "`a.b`.`c``d`"},
		{"a.`*`", Name{"a", "*"}, "`a`.`*`"},
	} {
		if got, err := ParseName(c.text); err != nil || got != c.name {
			t.Errorf("read %s as %#v, %v", c.text, got, err)
		}
		if text, sql := c.name.String(), c.name.Quoted(); text != c.text || sql != c.sql {
			t.Errorf("spelled %s as %s and %s", c.text, text, sql)
		}
	}
}

func TestBadNames(t *testing.T) {
	for _, text := range []string{"", "orders", "a.", ".b", "a.b.c", "`a.b", "a.``", "a.b`c"} {
		if got, err := ParseName(text); err == nil {
			t.Errorf("read %q as %#v", text, got)
		}
	}
}
