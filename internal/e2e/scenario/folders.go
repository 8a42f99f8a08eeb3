package scenario

import (
	"os"
	"path/filepath"
	"testing"

	"syncpipe/internal/e2e/harness"
)

// A Suite is a package of end-to-end tests.
type Suite string

// The suites. General is for what belongs to no store.
const (
	Files   Suite = "files"
	Tables  Suite = "tables"
	Indices Suite = "indices"
	General Suite = "general"
)

// suites says who runs each folder of testdata.
var suites = map[string]Suite{
	"apply": Files, "find-diff": Files, "live-files": Files, "parts": Files, "recipes": Files, "rsyncnow": Files, "syncpipe": Files,
	"apply-mysql": Tables, "db-sync": Tables, "parts-tables": Tables, "recipes-tables": Tables, "replicas-tables": Tables, "schema-tables": Tables, "tblhash": Tables,
	"live-tables": Tables, "syncpipe-tables": Tables,
	"apply-es": Indices, "ela": Indices, "esdump": Indices, "parts-indices": Indices, "recipes-indices": Indices, "syncpipe-indices": Indices,
	"arguments": General, "batch": General, "install": General,
}

// ForEachFolder calls run with the scenario files of each of the suite's folders, side by side.
// A folder that belongs to no suite is a failure, since nothing would run it.
func ForEachFolder(t *testing.T, suite Suite, run func(t *testing.T, files []string)) {
	harness.Must(t, harness.Product.StatSources())
	root := filepath.Join(harness.Product.Checkout, "testdata")
	folders, err := os.ReadDir(root)
	harness.Must(t, err)
	for _, folder := range folders {
		switch suites[folder.Name()] {
		case "":
			t.Errorf("no suite runs testdata/%s; add it to internal/e2e/scenario/folders.go", folder.Name())
		case suite:
			t.Run(folder.Name(), func(t *testing.T) {
				t.Parallel()
				files, err := filepath.Glob(filepath.Join(root, folder.Name(), "*.txtar"))
				harness.Must(t, err)
				run(t, files)
			})
		}
	}
}
