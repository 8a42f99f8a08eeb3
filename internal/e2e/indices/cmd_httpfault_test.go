package indices

import (
	"encoding/base64"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"syncpipe/internal/e2e/scenario"
	"syncpipe/internal/lab"
	"syncpipe/internal/lab/httpfault"
)

// An httpProxy is a scenario's proxy, and the gate of its latest hold.
type httpProxy struct {
	*httpfault.Proxy
	gate *httpfault.Gate
}

func cmdHTTPProxy(ts *testscript.TestScript, args []string) {
	if len(args) == 0 {
		ts.Fatalf("usage: proxy SIDE [VERB...]")
	}
	sides := args[:1]
	if args[0] == "both" {
		sides = []string{"source", "target"}
	}
	proxies := indicesOf(ts).proxies
	for _, side := range sides {
		variable, verb := strings.ToUpper(side), args[1:]
		if proxies[variable] == nil {
			proxies[variable], verb = startHTTPProxy(ts, strings.TrimRight(side, "0123456789"), verb)
			ts.Setenv(variable, proxies[variable].URL)
		}
		if len(verb) > 0 {
			proxies[variable].steer(ts, verb[0], verb[1:])
		}
	}
}

// startHTTPProxy takes the verbs that only a new proxy can obey, and returns any other.
func startHTTPProxy(ts *testscript.TestScript, side string, verb []string) (*httpProxy, []string) {
	var options httpfault.Options
	switch words := strings.Join(verb, " "); {
	case words == "tls" || words == "tls mutual":
		options.Certificates, options.Mutual, verb = ts.MkAbs("tls"), len(verb) > 1, nil
		if _, err := os.Stat(options.Certificates); err != nil {
			ts.Check(lab.WriteCertificates(options.Certificates))
		}
	case len(verb) == 2 && verb[0] == "under":
		options.Prefix, verb = verb[1], nil
	}
	proxy, err := httpfault.Start(clustersOf(ts, side)[0].URL, options)
	ts.Check(err)
	ts.Defer(proxy.Close)
	return &httpProxy{Proxy: proxy, gate: httpfault.NewGate()}, verb
}

func (p *httpProxy) steer(ts *testscript.TestScript, verb string, args []string) {
	switch {
	case verb == "on" && len(args) >= 3:
		rule := httpfault.Rule{Pattern: patternOf(ts, args[1]), Fault: p.fault(ts, args[2], args[3:])}
		first, last, isRange := strings.Cut(strings.Replace(args[0], "all", "1-", 1), "-")
		if rule.First = numberOf(ts, first); !isRange {
			rule.Last = rule.First
		} else if last != "" {
			rule.Last = numberOf(ts, last)
		}
		p.Add(rule)
	case verb == "heal":
		p.Heal()
		p.gate.Open()
	case verb == "held":
		scenario.Eventually(ts, p.gate.Held)
	case verb == "release":
		p.gate.Open()
	case verb == "down":
		p.Close()
	case verb == "up":
		ts.Check(p.Up())
	case verb == "log":
		out := ts.Stdout()
		for _, line := range p.Log() {
			_, err := fmt.Fprintln(out, line)
			ts.Check(err)
		}
	case verb == "cleared":
		if opened, left := p.Scrolls(); opened == 0 || left > 0 {
			ts.Fatalf("%d scrolls were opened, and %d not cleared", opened, left)
		}
	default:
		p.Add(httpfault.Rule{Fault: p.fault(ts, verb, args)})
	}
}

func (p *httpProxy) fault(ts *testscript.TestScript, name string, args []string) httpfault.Fault {
	switch fmt.Sprint(name, "/", len(args)) {
	case "refuse/1":
		return httpfault.Refuse(numberOf(ts, args[0]))
	case "lose/1":
		return httpfault.Lose(numberOf(ts, args[0]))
	case "drop/0":
		return httpfault.Lose(0)
	case "cut/0":
		return httpfault.Cut
	case "rewrite/2":
		return httpfault.Rewrite(patternOf(ts, args[0]), indicesOf(ts).expand(args[1]))
	case "lose-shard/0":
		return httpfault.LoseShard
	case "lose-hit/0":
		return httpfault.LoseHit
	case "time-out/0":
		return httpfault.TimeOut
	case "reject-items/2":
		return httpfault.RejectItems(numberOf(ts, args[0]), patternOf(ts, args[1]))
	case "limit/1":
		return httpfault.Limit(numberOf(ts, args[0]))
	case "account/2":
		return httpfault.Demand("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(args[0]+":"+args[1])))
	case "header/2":
		return httpfault.Demand(args[0], args[1])
	case "hold/0":
		p.gate = httpfault.NewGate()
		return p.gate.HoldRequest
	case "hold-answer/0":
		p.gate = httpfault.NewGate()
		return p.gate.HoldAnswer
	}
	ts.Fatalf("a running proxy cannot %q with %d arguments", name, len(args))
	return nil
}

func numberOf(ts *testscript.TestScript, word string) int {
	n, err := strconv.Atoi(word)
	ts.Check(err)
	return n
}

func patternOf(ts *testscript.TestScript, word string) *regexp.Regexp {
	pattern, err := regexp.Compile(indicesOf(ts).expand(word))
	ts.Check(err)
	return pattern
}
