package ddl

import (
	"fmt"
	"strings"
	"testing"

	"syncpipe/internal/tables"
)

func TestEngineAndKeys(t *testing.T) {
	definition := strings.ReplaceAll(`CREATE TABLE "t (" (
  "a" int COMMENT 'FOREIGN KEY (x) REFERENCES y',
  CONSTRAINT "REFERENCES" FOREIGN KEY ("a", "b") REFERENCES "other"."p" ("x", "y") ON DELETE SET NULL ON UPDATE CASCADE,
  CONSTRAINT "two" FOREIGN KEY ("a") REFERENCES "q" ("x") ON UPDATE NO ACTION
) ENGINE=InnoDB /*!50100 PARTITION BY HASH ("a") */`, `"`, "`")
	engine, keys, err := EngineAndKeys(tables.Name{Database: "shop", Table: "t"}, definition)
	got := engine
	for _, key := range keys {
		got += fmt.Sprintf("; %s, %s, %s", key, key.OnDelete, key.OnUpdate)
	}
	want := `innodb; shop.t ["a" "b"] to other.p ["x" "y"], SET NULL, CASCADE; shop.t ["a"] to shop.q ["x"], RESTRICT, NO ACTION`
	if err != nil || got != want {
		t.Errorf("got %s, %v", got, err)
	}
}
