package report

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"syncpipe/internal/wire"
)

func TestTheManualHasEveryField(t *testing.T) {
	page, err := os.ReadFile("../../docs/report.md")
	if err != nil {
		t.Fatal(err)
	}
	var check func(reflect.Type)
	check = func(of reflect.Type) {
		for of.Kind() == reflect.Pointer || of.Kind() == reflect.Slice {
			of = of.Elem()
		}
		if of.Kind() != reflect.Struct || of.PkgPath() == "time" {
			return
		}
		for field := range of.Fields() {
			name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if name != "" && !strings.Contains(string(page), "`"+name+"`") && !strings.Contains(string(page), "."+name+"`") {
				t.Errorf("docs/report.md lacks %s", name)
			}
			check(field.Type)
		}
	}
	check(reflect.TypeFor[Document]())
}

func TestListsAreBoundedAndKeepTheLastError(t *testing.T) {
	d := Begin("apply", "1")
	d.AddError("twice")
	d.AddError("twice")
	for i := range 1000 {
		d.AddError(fmt.Sprint(i))
	}
	if len(d.Errors) != maxMessages || d.Errors[0].Count != 2 || d.Errors[maxMessages-1].Text != "999" || d.ErrorsOmitted != 901 {
		t.Errorf("got %v and %d omitted", d.Errors, d.ErrorsOmitted)
	}

	var units Units
	for i := range 2 * (maxUnits + 5) {
		units.Named(fmt.Sprint(i/2)).Add(wire.Head{Kind: wire.KindRow, Op: wire.Create}, 1, 10)
	}
	list := units.figures(Summary{Repair: &Repair{}})
	if len(list.Units) != maxUnits || list.Others.Count != 5 || list.Others.Ops.Create != 10 || list.Bytes != 20*(maxUnits+5) {
		t.Errorf("got %d units, %d bytes, and the others %+v", len(list.Units), list.Bytes, list.Others)
	}
}

func TestARecordsUnitIsFoundHoweverItIsSpelled(t *testing.T) {
	for line, want := range map[string]string{
		`{"kind":"row","op":"create","table":"d.t","key":{"table":"x"}}`:         "d.t",
		`{"kind":"row","op":"create","table":"d.\"t","key":{}}`:                  `d."t`,
		`{"source":{"a":1,"index":"x"}, "index":"i","op":"update","kind":"doc"}`: "i",
	} {
		record, err := wire.Parse([]byte(line), 1)
		if got := string(record.Unit()); err != nil || got != want {
			t.Errorf("%s: got %q, %v", line, got, err)
		}
	}
}

func TestAccountsAreTakenFromURLs(t *testing.T) {
	for operand, want := range map[string]string{
		"http://u:p@a:1,https://u:p@q@b:2/logs": "http://a:1,https://b:2/logs",
		"http://u:12/3@a:1/logs?api_key=k":      "http://a:1/logs",
		"rsync://u:p/q@nas/module":              "rsync://nas/module",
		"rsync://nas:873/module/a@b?":           "rsync://nas:873/module/a@b?",
		"me@nas:dir":                            "me@nas:dir",
	} {
		if got, _ := WithoutAccounts(operand); got != want {
			t.Errorf("%s: got %s", operand, got)
		}
	}
}

func TestAShortSecretIsHiddenOnlyAsAWord(t *testing.T) {
	var secrets Secrets
	secrets.Add("a")
	if got := secrets.Hide("bad: 'a'"); got != "bad: '***'" {
		t.Errorf("got %q", got)
	}
}

func TestAPipelineIsCompleteOnlyIfBothStagesAre(t *testing.T) {
	stage := func(s Summary, ends bool) string {
		d := Begin("stage", "1")
		if ends {
			d.SetSummary(s, new(Secrets))
			d.Conclude(0)
		}
		file := &File{path: filepath.Join(t.TempDir(), "r.json")}
		if err := file.Write(d); err != nil {
			t.Fatal(err)
		}
		return file.path
	}
	one := Counts{Create: 1}
	finder := stage(Summary{Complete: true, Counts: one, Scan: &Scan{Scanned: 2, Compared: []string{"names"}}}, true)
	const found = "2 scanned in 1ms: 1 to create, 0 to update, 0 to delete; "
	for _, c := range []struct {
		apply, summary string
		complete       bool
	}{
		{stage(Summary{Complete: true, Counts: one, Repair: &Repair{}}, true), "1 created, 0 updated, 0 deleted in 1ms", true},
		{stage(Summary{}, false), "apply did not finish", false},
		{"absent", "apply did not finish", false},
	} {
		d := Begin("syncpipe", "1")
		d.Join(finder, c.apply, 0)
		if string(d.Summary) != found+c.summary+"; compared: names" || d.Complete != c.complete || d.Complete != (len(d.Errors) == 0) {
			t.Errorf("got %q, complete %t, errors %v", d.Summary, d.Complete, d.Errors)
		}
	}
}
