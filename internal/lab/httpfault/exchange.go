package httpfault

import (
	"bytes"
	"compress/gzip"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
)

// A Request is what a client sent, read whole and uncompressed.
type Request struct {
	Method, URI string
	Header      http.Header
	Body        []byte
	// Gone is closed when the client has stopped waiting.
	Gone <-chan struct{}
}

// String is one line: `METHOD URI BODY | Name: value | Name: value`.
func (r Request) String() string {
	parts := []string{r.Method + " " + r.URI + " " + strings.ReplaceAll(string(r.Body), "\n", " ")}
	for _, name := range slices.Sorted(maps.Keys(r.Header)) {
		parts = append(parts, name+": "+strings.Join(r.Header[name], ", "))
	}
	return strings.Join(parts, " | ")
}

// An Answer is what a client is to get. A Status of 0 drops its connection instead.
type Answer struct {
	Status int
	Body   []byte
	// Cut drops the connection halfway through the body.
	Cut bool
}

// A Handler answers a request.
type Handler func(Request) Answer

// A Fault answers a request, with or without passing it on.
type Fault func(r Request, pass Handler) Answer

func readRequest(in *http.Request) (r Request, err error) {
	r = Request{Method: in.Method, URI: in.URL.RequestURI(), Header: in.Header, Gone: in.Context().Done()}
	body := io.Reader(in.Body)
	if in.Header.Get("Content-Encoding") == "gzip" {
		if body, err = gzip.NewReader(body); err != nil {
			return r, err
		}
	}
	r.Body, err = io.ReadAll(body)
	return r, err
}

func (p *Proxy) serve(w http.ResponseWriter, in *http.Request) {
	request, err := readRequest(in)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	line := request.String()
	answer := p.handlerFor(line)(request)
	p.mu.Lock()
	p.log = append(p.log, fmt.Sprint(answer.Status, " ", line))
	p.mu.Unlock()
	if answer.Status == 0 {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(answer.Body)))
	w.WriteHeader(answer.Status)
	if answer.Cut {
		answer.Body = answer.Body[:len(answer.Body)/2] // net/http hangs up on a short body
	}
	_, _ = w.Write(answer.Body) // the client may have gone
}

// forward passes on no account of the client's, and goes on if the client leaves.
func (p *Proxy) forward(r Request) Answer {
	out, err := http.NewRequestWithContext(context.Background(), r.Method, p.upstream+r.URI, bytes.NewReader(r.Body))
	if err != nil {
		return failure(http.StatusBadRequest, err.Error())
	}
	for _, name := range []string{"Accept", "Content-Type"} {
		out.Header[name] = r.Header[name]
	}
	response, err := (&http.Client{Transport: &p.transport}).Do(out)
	if err != nil {
		return failure(http.StatusBadGateway, err.Error())
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return failure(http.StatusBadGateway, err.Error())
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.scrolls.follow(r, body)
	return Answer{Status: response.StatusCode, Body: body}
}
