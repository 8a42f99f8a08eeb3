package indices

import (
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/elastic/elastic-transport-go/v8/elastictransport"

	"syncpipe/internal/certs"
	"syncpipe/internal/indices/awssign"
)

const (
	dialTimeout = 15 * time.Second
	// A node that is down should not hold up the start for the whole of --timeout.
	identifyTimeout = 2 * dialTimeout
)

// Options are all that it takes to connect to a cluster.
type Options struct {
	// Role is "source" or "target", for messages.
	Role string
	// Addresses are those of the nodes. An account in them is not used.
	Addresses   []*url.URL
	Credentials Credentials
	// AWS, if not nil, has every request signed. Credentials must then be empty.
	AWS *awssign.Options
	// Headers go with every request. Each reads "Name: value".
	Headers []string
	// CAFile, CertFile and KeyFile name PEM files. Insecure accepts any certificate.
	CAFile, CertFile, KeyFile string
	Insecure                  bool
	// Compress turns gzip on, in both directions.
	Compress bool
	// Timeout bounds each request.
	Timeout time.Duration
}

// Credentials are an API key, or an account for basic authentication, or empty.
type Credentials struct {
	User, Password string
	// APIKey is in base64, or reads "id:key".
	APIKey string
}

// Connect asks each address who it is, and keeps those that answer.
func Connect(ctx context.Context, options Options, log *slog.Logger) (*Cluster, error) {
	header, err := options.header()
	if err != nil {
		return nil, err
	}
	transport, err := options.transport()
	if err != nil {
		return nil, err
	}
	d := dialer{options: options, header: header, transport: transport}
	if err := d.sign(ctx); err != nil {
		return nil, err
	}
	nodes := d.identifyAll(ctx)

	firstUp := slices.IndexFunc(nodes, func(n node) bool { return n.err == nil })
	if firstUp < 0 {
		return nil, fmt.Errorf("cannot connect to the %w", nodes[0].err)
	}
	first := nodes[firstUp].cluster
	var up []*url.URL
	for i, n := range nodes {
		switch {
		case n.err != nil:
			log.Warn("going on without the " + n.err.Error())
		case n.cluster.UUID != first.UUID:
			return nil, fmt.Errorf("%s and %s belong to different clusters", first.Label, n.cluster.Label)
		default:
			up = append(up, options.Addresses[i])
		}
	}
	if first.UUID == "" && len(up) > 1 {
		log.Warn(first.Label + " doesn't tell this account its uuid, so it is not checked that all of its addresses belong to one cluster")
	}
	cluster, err := d.newCluster(up, options.Timeout)
	if err != nil {
		return nil, err
	}
	cluster.UUID = first.UUID
	cluster.Dialect = first.Dialect
	cluster.hasAccount = len(header) > 0 || options.AWS != nil || options.CertFile != "" || options.KeyFile != ""
	return cluster, nil
}

// header returns what every request carries.
func (o Options) header() (http.Header, error) {
	header := http.Header{}
	if authorization := o.Credentials.authorization(); authorization != "" {
		header.Set("Authorization", authorization)
	}
	for _, line := range o.Headers {
		name, value, hasColon := strings.Cut(line, ":")
		goodName := name != "" && !strings.ContainsAny(name, " \t")
		if !hasColon || !goodName || strings.ContainsAny(line, "\r\n") {
			return nil, errors.New("want a header as 'Name: value', on one line")
		}
		header.Add(name, strings.TrimSpace(value))
	}
	return header, nil
}

func (c Credentials) authorization() string {
	switch {
	case strings.Contains(c.APIKey, ":"):
		return "ApiKey " + base64.StdEncoding.EncodeToString([]byte(c.APIKey))
	case c.APIKey != "":
		return "ApiKey " + strings.TrimSpace(c.APIKey)
	case c.User != "":
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(c.User+":"+c.Password))
	}
	return ""
}

func (o Options) transport() (*http.Transport, error) {
	tlsConfig := &tls.Config{InsecureSkipVerify: o.Insecure}
	if err := certs.Load(tlsConfig, o.CAFile, o.CertFile, o.KeyFile); err != nil {
		return nil, err
	}
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSClientConfig:     tlsConfig,
		TLSHandshakeTimeout: dialTimeout,
		DisableCompression:  !o.Compress,
		MaxIdleConnsPerHost: 64,
		// We close an idle connection before a proxy would. A scroll request that
		// fails on a connection closed by the other end can't be repeated.
		IdleConnTimeout: 4 * time.Second,
		WriteBufferSize: 64 << 10,
	}, nil
}

// A dialer makes clients that share one pool of connections.
type dialer struct {
	options   Options
	header    http.Header
	transport http.RoundTripper
	signedFor awssign.Scope
}

func (d dialer) newCluster(addresses []*url.URL, timeout time.Duration) (*Cluster, error) {
	var urls []*url.URL
	for _, address := range addresses {
		withoutAccount := *address
		withoutAccount.User = nil
		urls = append(urls, &withoutAccount)
	}
	options := []elastictransport.Option{
		elastictransport.WithURLs(urls...),
		elastictransport.WithTransport(d.transport),
		elastictransport.WithHeader(d.header),
		elastictransport.WithUserAgent("syncpipe"),
		// The transport's own retry would repeat a scroll request, and so skip a page.
		elastictransport.WithDisableRetry(),
	}
	if d.options.Compress {
		options = append(options, elastictransport.WithCompression(1))
	}
	client, err := elastictransport.NewClient(options...)
	if err != nil {
		return nil, err
	}
	return &Cluster{Label: d.options.Role + " " + urls[0].Host, client: client, nodes: len(urls), timeout: timeout}, nil
}

// A node is what came of asking one address: a client for it alone, or an error.
type node struct {
	cluster *Cluster
	err     error
}

func (d dialer) identifyAll(ctx context.Context) []node {
	nodes := make([]node, len(d.options.Addresses))
	var asking sync.WaitGroup
	for i, address := range d.options.Addresses {
		asking.Go(func() {
			cluster, err := d.newCluster([]*url.URL{address}, min(d.options.Timeout, identifyTimeout))
			if err == nil {
				err = d.refuseAmazonServerless(ctx, address, cluster)
			}
			if err == nil {
				err = explainHandshake(address.Scheme, cluster.identify(ctx))
			}
			nodes[i] = node{cluster, d.explainAmazon(address, err)}
		})
	}
	asking.Wait()
	return nodes
}
