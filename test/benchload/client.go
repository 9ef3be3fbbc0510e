package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"strings"
	"sync/atomic"
	"time"

	"github.com/coder/websocket"
	"golang.org/x/sync/errgroup"
)

// plainClient repeats some work with the standard library, as anyone would write it, and records nothing but a count.
func plainClient(work, url string, callers, seconds int) error {
	operation := map[string]func(*http.Client, string) error{"json": checkJSON, "journey": journey, "websocket": takeTurns, "events": readEvents}[work]
	if operation == nil {
		return fmt.Errorf("there is no work %q", work)
	}
	var done atomic.Int64
	var group errgroup.Group
	end := time.Now().Add(time.Duration(seconds) * time.Second)
	for range callers {
		client := &http.Client{Transport: &http.Transport{DisableCompression: true}}
		if work == "journey" {
			client.Jar, _ = cookiejar.New(nil)
		}
		group.Go(func() error {
			for ; time.Now().Before(end); done.Add(1) {
				if err := operation(client, url); err != nil {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	fmt.Println(done.Load())
	return err
}

// fetch decodes the reply into value, or with nil drops it.
func fetch(client *http.Client, method, url, body string, value any) error {
	request, err := http.NewRequest(method, url, strings.NewReader(body))
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return errors.New(response.Status)
	}
	if value != nil {
		err = json.NewDecoder(response.Body).Decode(value)
	}
	_, _ = io.Copy(io.Discard, response.Body)
	return err
}

// checkJSON names only the two fields, which is encoding/json at its cheapest.
func checkJSON(client *http.Client, url string) error {
	var reply struct{ Status, Next string }
	if err := fetch(client, http.MethodGet, url, "", &reply); err != nil || reply.Status != "ok" || reply.Next == "" {
		return errors.Join(errors.New("a wrong reply"), err)
	}
	return nil
}

func journey(client *http.Client, url string) error {
	var login struct{ Token string }
	return errors.Join(fetch(client, http.MethodGet, url+"login", "", &login), fetch(client, http.MethodGet, url+"member/home", "", nil),
		fetch(client, http.MethodGet, url+"member/search?t="+login.Token, "", nil), fetch(client, http.MethodPost, url+"member/cart", `{"item":7}`, nil),
		fetch(client, http.MethodGet, url+"member/cart", "", nil))
}

func takeTurns(client *http.Client, url string) error {
	ctx := context.Background()
	conn, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: client}) //nolint:bodyclose // Dial closes it
	if err != nil {
		return err
	}
	for range turns {
		err := conn.Write(ctx, websocket.MessageText, []byte(`{"type":"post","text":"hello"}`))
		if _, message, readErr := conn.Read(ctx); !bytes.Contains(message, []byte("hello")) {
			return errors.Join(errors.New("a wrong answer"), err, readErr)
		}
	}
	return conn.Close(websocket.StatusNormalClosure, "")
}

func readEvents(client *http.Client, url string) error {
	response, err := client.Get(url)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	count := 0
	for lines := bufio.NewScanner(response.Body); lines.Scan(); {
		if bytes.HasPrefix(lines.Bytes(), []byte("data:")) {
			count++
		}
	}
	if count != events {
		return fmt.Errorf("%d events", count)
	}
	return nil
}
