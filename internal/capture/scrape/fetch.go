// Package scrape fetches the metrics that processes publish in Prometheus' text format, and turns one scrape after
// another into the lines of metrics.jsonl.
//
// A line holds only what changed, and a counter's rise in place of its value. Whatever could hide a rise is seen here,
// in every scrape, and marked. Each time a sequence of lines has grown by a fixed size, its lines stand for twice as
// many scrapes, so the file grows with the logarithm of the run's length.
package scrape

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/perfcage/perfcage/internal/load/socket"
	"github.com/perfcage/perfcage/internal/text"
	"github.com/perfcage/perfcage/internal/text/units"
)

const mostBytes = 8 << 20 // of a reply

// A Page is one process's answer to one scrape.
type Page struct {
	Process  string
	Err      error
	families map[string]*dto.MetricFamily
	// A [Log] finds whether it is the process's first, and whether that may have been restarted since the one before.
	first, restarted bool
}

// Like the probes of readiness, it uses no proxy and checks no certificate. It leaves no connection open, which could
// hold one of a server's few workers, and asks for no compression, which would cost the system CPU.
var client = http.Client{
	Transport: &http.Transport{
		DialContext: func(ctx context.Context, _, addr string) (net.Conn, error) {
			return socket.Address{HostPort: addr}.Dial(ctx)
		},
		DisableKeepAlives: true, DisableCompression: true, TLSClientConfig: &tls.Config{InsecureSkipVerify: true},
	},
	CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Host != via[0].URL.Host || len(via) > 2 { // as from /metrics to /metrics/, and no further
			return http.ErrUseLastResponse
		}
		return nil
	},
}

// Fetch scrapes a process once.
func Fetch(ctx context.Context, process, target string, patience time.Duration) Page {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	body, err := get(ctx, target)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // the URL may hold a password
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer within %s", units.Duration(patience))
	}
	if err != nil {
		return Page{Process: process, Err: err}
	}
	return Parse(process, body)
}

func get(ctx context.Context, target string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "text/plain;version=0.0.4,*/*;q=0.1")
	reply, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	if reply.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("GET %s: status %d", request.URL.Path, reply.StatusCode)
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, mostBytes+1))
	if len(body) > mostBytes {
		return nil, fmt.Errorf("the reply is over %s; publish fewer series", units.Size(mostBytes))
	}
	return body, err
}

// Parse reads the body of a reply.
func Parse(process string, body []byte) Page {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	// Prometheus' server too does without the last line's end.
	families, err := parser.TextToMetricFamilies(io.MultiReader(bytes.NewReader(body), strings.NewReader("\n")))
	if err != nil {
		err = fmt.Errorf("the reply is not in Prometheus' text format: %s", text.Clip(err.Error(), 200))
		return Page{Process: process, Err: err}
	}
	return Page{Process: process, families: families}
}
