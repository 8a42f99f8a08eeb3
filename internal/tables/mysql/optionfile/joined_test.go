package optionfile

import (
	"os"
	"path/filepath"
	"testing"
)

func TestJoinedFilesKeepTheirGroups(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "my.cnf")
	if err := os.WriteFile(path, []byte("\ufeff[client]\r\nuser=ann\r\n\ufeff[mysqld]\r\nuser=mysql\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := ReadCNF(path)
	if err != nil || len(got) != 2 || got[0].Section != "client" || got[1].Section != "mysqld" {
		t.Errorf("got %+v, %v; want a user under client and one under mysqld", got, err)
	}
}
