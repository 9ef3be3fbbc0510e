package profiles

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/google/pprof/profile"
)

var errBusy = errors.New("the profiler is busy: another client, or the program itself, is using it")

// A statusError is an answer other than 200. The process is alive, so other profiles may work.
type statusError struct{ status int }

func (e statusError) Error() string {
	return fmt.Sprintf("the endpoint answered %d %s", e.status, http.StatusText(e.status))
}

// CheckURL reports whether profiles can be captured from the pprof base URL.
func CheckURL(base string) error {
	_, err := parseEndpoint(base)
	return err
}

// Goroutines asks a pprof base URL for the stacks of all goroutines.
func Goroutines(ctx context.Context, base string) (*profile.Profile, error) {
	e, err := parseEndpoint(base)
	if err != nil {
		return nil, err
	}
	var body bytes.Buffer
	if err := (&Capture{endpoint: e}).get(ctx, "goroutine", "", &body); err != nil {
		return nil, err
	}
	return parse(&body)
}

// An endpoint is spoken to on plain connections, so no proxy is used and no redirect followed.
type endpoint struct {
	base      *url.URL
	addresses []string
}

func parseEndpoint(base string) (endpoint, error) {
	u, err := url.Parse(base)
	if err != nil || u.Scheme != "http" || u.Host == "" {
		return endpoint{}, errors.New("want a URL such as http://127.0.0.1:6060/debug/pprof")
	}
	hosts := []string{u.Hostname()}
	if strings.EqualFold(u.Hostname(), "localhost") {
		hosts = []string{"127.0.0.1", "::1"}
	} else if ip, err := netip.ParseAddr(u.Hostname()); err != nil || !ip.IsLoopback() {
		return endpoint{}, errors.New("profiles are captured from loopback addresses only")
	}
	if strings.Trim(u.Path, "/") == "" {
		u.Path = "/debug/pprof"
	}
	e := endpoint{base: u}
	for _, host := range hosts {
		e.addresses = append(e.addresses, net.JoinHostPort(host, cmp.Or(u.Port(), "80")))
	}
	return e, nil
}

// A call is a request that has been sent.
type call struct {
	conn    *net.TCPConn
	request *http.Request
}

func (e endpoint) send(ctx context.Context, name, query string) (*call, error) {
	u := e.base.JoinPath(name)
	u.RawQuery = strings.Trim(u.RawQuery+"&"+query, "&")
	request := &http.Request{Method: http.MethodGet, URL: u, Header: http.Header{}, Close: true}
	if password, ok := u.User.Password(); ok {
		request.SetBasicAuth(u.User.Username(), password)
	}
	var conn net.Conn
	var err error
	for _, address := range e.addresses {
		conn, err = new(net.Dialer).DialContext(ctx, "tcp", address)
		if err == nil {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	if err := request.Write(conn); err != nil {
		return nil, errors.Join(err, conn.Close())
	}
	return &call{conn.(*net.TCPConn), request}, nil
}

// receive copies the answer's body to w, and ends the call.
//
// When cut ends, it closes the sending half of the connection. net/http takes that for a client
// that has left and cancels the request, upon which net/http/pprof stops recording and writes
// out what it has, down the half that is still open. Other servers run to the time asked for.
func (c *call) receive(ctx, cut context.Context, w io.Writer, limit int64) (err error) {
	defer func() {
		_ = c.conn.Close()
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	defer context.AfterFunc(ctx, func() { _ = c.conn.Close() })()
	defer context.AfterFunc(cut, func() { _ = c.conn.CloseWrite() })()
	// The outer limit bounds the headers too, and leaves room for the chunks' framing.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(c.conn, 2*limit+1<<20)), c.request)
	if err != nil {
		return fmt.Errorf("no answer: %w", err)
	}
	defer func() {
		_ = c.conn.Close() // first, or closing the body would read it to its end
		_ = response.Body.Close()
	}()
	if response.StatusCode != http.StatusOK {
		page, _ := io.ReadAll(io.LimitReader(response.Body, 512))
		if text := string(page); strings.Contains(text, "already in use") || strings.Contains(text, "already enabled") {
			return errBusy
		}
		return statusError{response.StatusCode}
	}
	n, err := io.Copy(w, io.LimitReader(response.Body, limit+1))
	if err != nil {
		return fmt.Errorf("the answer was cut short: %w", err)
	}
	if n > limit {
		return fmt.Errorf("the answer is larger than %d MiB", limit>>20)
	}
	return nil
}
