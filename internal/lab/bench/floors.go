package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// As the first argument, these make this program a floor: a client that does the least that the server's part needs.
const (
	drainArg = "--drain" // INDEX-URL...
	postArg  = "--post"  // INDEX-URL FILE...
)

var floors = map[string]func(context.Context, []string) error{drainArg: drain, postArg: postFiles}

const (
	shards  = 2
	posters = 4
)

var plainClient = &http.Client{Transport: &http.Transport{DisableCompression: true, MaxIdleConnsPerHost: 16, ReadBufferSize: 256 << 10}}

// send returns the start of the answer, and its whole length.
func send(ctx context.Context, method, url string, body []byte) (head []byte, length int64, err error) {
	request, err := http.NewRequestWithContext(ctx, method, url, bytes.NewReader(body))
	if err != nil {
		return nil, 0, err
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := plainClient.Do(request)
	if err != nil {
		return nil, 0, err
	}
	defer response.Body.Close()
	if head, err = io.ReadAll(io.LimitReader(response.Body, 2048)); err != nil {
		return nil, 0, err
	} else if response.StatusCode != http.StatusOK {
		return nil, 0, fmt.Errorf("%s: %s", url, head)
	}
	length, err = io.Copy(io.Discard, response.Body)
	return head, length + int64(len(head)), err
}

var scrollID = regexp.MustCompile(`"_scroll_id":"[^"]*"`)

func drain(ctx context.Context, indexURLs []string) error {
	total, err := drainAll(ctx, indexURLs...)
	if err == nil {
		_, err = fmt.Println(total)
	}
	return err
}

// drainAll scrolls through each shard of each index at once, parses nothing, and returns how many bytes came.
func drainAll(ctx context.Context, indexURLs ...string) (int64, error) {
	var total atomic.Int64
	readers, ctx := errgroup.WithContext(ctx)
	for i := range len(indexURLs) * shards {
		readers.Go(func() error {
			index := indexURLs[i/shards]
			scroll := index[:strings.LastIndexByte(index, '/')] + "/_search/scroll"
			url, body := index+"/_search?scroll=1m", fmt.Appendf(nil, `{"size":5000,"sort":["_doc"],"slice":{"id":%d,"max":%d}}`, i%shards, shards)
			for {
				head, length, err := send(ctx, http.MethodPost, url, body)
				if err != nil {
					return err
				}
				total.Add(length)
				id := bytes.Replace(scrollID.Find(head), []byte("_"), nil, 1)
				if bytes.Contains(head, []byte(`"hits":[]`)) {
					_, _, err := send(ctx, http.MethodDelete, scroll, fmt.Appendf(nil, "{%s}", id))
					return err
				}
				url, body = scroll, fmt.Appendf(nil, `{"scroll":"1m",%s}`, id)
			}
		})
	}
	err := readers.Wait()
	return total.Load(), err
}

func postFiles(ctx context.Context, args []string) error {
	var readErr error
	err := postAll(ctx, args[0], func(yield func([]byte) bool) {
		for _, path := range args[1:] {
			var body []byte
			if body, readErr = os.ReadFile(path); readErr != nil || !yield(body) {
				return
			}
		}
	})
	if readErr != nil {
		return readErr
	}
	return err
}

// postAll sends the bodies to an index's _bulk, several at a time, and then refreshes.
func postAll(ctx context.Context, indexURL string, bodies iter.Seq[[]byte]) error {
	var posting errgroup.Group
	posting.SetLimit(posters)
	for body := range bodies {
		posting.Go(func() error {
			head, _, err := send(ctx, http.MethodPost, indexURL+"/_bulk?filter_path=items.*.error", body)
			if err == nil && string(head) != "{}" {
				err = fmt.Errorf("_bulk: %s", head)
			}
			return err
		})
	}
	if err := posting.Wait(); err != nil {
		return err
	}
	_, _, err := send(ctx, http.MethodPost, indexURL+"/_refresh", nil)
	return err
}
