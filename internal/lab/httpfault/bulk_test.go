package httpfault

import (
	"net/http"
	"regexp"
	"testing"
)

func TestRejectedItemsKeepTheirPlaceAndNeverArrive(t *testing.T) {
	const (
		first  = `{"index":{"_index":"x","_id":"1"}}` + "\n{}\n"
		second = `{"delete":{"_index":"x","_id":"2"}}` + "\n"
		third  = `{"create":{"_index":"x","_id":"3"}}` + "\n{}\n"
	)
	cluster := func(r Request) Answer {
		if string(r.Body) != first+third {
			t.Errorf("the cluster got %q", r.Body)
		}
		return Answer{Status: http.StatusOK, Body: []byte(`{"errors":false,"items":["one","three"]}`)}
	}
	answer := RejectItems(http.StatusTooManyRequests, regexp.MustCompile(`^2$`))(Request{Body: []byte(first + second + third)}, cluster)
	want := regexp.MustCompile(`^\{"errors":true,"items":\["one",\{"delete":\{"_index":"x","_id":"2","status":429,.*\},"three"\]\}$`)
	if answer.Status != http.StatusOK || !want.Match(answer.Body) {
		t.Errorf("got %d %s", answer.Status, answer.Body)
	}
}
