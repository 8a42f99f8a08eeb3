package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
)

func batchBesideCat(_ context.Context, w *workspace) (contest, error) {
	records, path := w.scaled(10_000)*1000, w.dir+"/records"
	file, err := os.Create(path)
	if err != nil {
		return contest{}, err
	}
	out := bufio.NewWriter(file)
	for n := range records {
		_, _ = fmt.Fprintf(out, `{"kind":"file","op":"create","path":"photos/2024/holiday/%011d.jpg","type":"file","size":4096}`+"\n", n)
	}
	around := func(middle command) []command { return []command{{"cat", path}, middle, {"wc", "-lc"}} }
	defer settle()
	return contest{
		work:  fmt.Sprintf("%s records of 100 B, pipe to pipe", count(records)),
		ours:  contender{name: "batch", pipeline: around(w.batch()), check: counts(records+records/1000, records*101+records/1000)},
		peers: []contender{{name: "cat", pipeline: around(command{"cat"}), check: counts(records, records*101), speedup: 1.0 / 10, aim: 1.0 / 3}},
	}, errors.Join(out.Flush(), file.Close())
}

// counts checks what wc or grep -c has printed.
func counts(want ...int) func([]byte) error {
	return func(stdout []byte) error {
		if got := strings.Fields(string(stdout)); fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("counted %.100q, want %d", got, want)
		}
		return nil
	}
}
