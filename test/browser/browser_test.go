// Package browser opens the HTML reports of real runs in Chromium. It is a module of its own, so
// that chromedp stays out of perfcage's dependencies.
package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

func startBrowser(t *testing.T) context.Context {
	t.Helper()
	options := []chromedp.ExecAllocatorOption{
		chromedp.Headless, chromedp.DisableGPU, chromedp.NoFirstRun, chromedp.NoDefaultBrowserCheck, chromedp.StartTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium refuses its sandbox to root
	}
	for _, flag := range []string{"disable-background-networking", "disable-component-update", "disable-sync", "disable-quic", "disable-dev-shm-usage"} {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("starting Chromium, which scripts/install-deps installs: %v", err)
	}
	return ctx
}

// A tab shows one report.
type tab struct {
	*testing.T
	ctx context.Context
}

// open loads a file. The test fails if the page ever logs anything, throws, or asks for anything
// but a local page.
func open(browser context.Context, t *testing.T, path string) tab {
	t.Helper()
	ctx, cancel := chromedp.NewContext(browser)
	var mu sync.Mutex
	var complaints []string
	err := chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch e := event.(type) {
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, "exception: "+e.ExceptionDetails.Text)
		case *runtime.EventConsoleAPICalled:
			complaints = append(complaints, "console."+string(e.Type))
		case *log.EventEntryAdded:
			complaints = append(complaints, "log: "+e.Entry.Text)
		case *network.EventRequestWillBeSent:
			if url := e.Request.URL; !strings.HasPrefix(url, "data:") && (!strings.HasPrefix(url, "file:") || !strings.HasSuffix(url, ".html")) {
				complaints = append(complaints, "request: "+url)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		cancel()
		mu.Lock()
		defer mu.Unlock()
		if len(complaints) > 0 {
			t.Errorf("the page is not quiet: %q", complaints)
		}
	})
	page := tab{t, ctx}
	page.do(chromedp.EmulateViewport(1100, 800), chromedp.Navigate("file://"+path))
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.Fatal(err)
	}
}

func eval[T any](p tab, expression string) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		p.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (p tab) expect(what, expression string) {
	p.Helper()
	if !eval[bool](p, "Boolean("+expression+")") {
		p.Errorf("%s: not true: %s", what, expression)
	}
}

// shows checks the visible text of the first element that the selector finds.
func (p tab) shows(selector string, texts ...string) {
	p.Helper()
	shown := eval[string](p, fmt.Sprintf(`document.querySelector(%q)?.innerText ?? "no such element"`, selector))
	for _, text := range texts {
		if !strings.Contains(shown, text) {
			p.Errorf("%s does not show %q: %.600q", selector, text, shown)
		}
	}
}

func (p tab) click(selector string) {
	p.Helper()
	at := eval[[]float64](p, fmt.Sprintf(`(e => {
		e.scrollIntoView({block: "center"});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(document.querySelector(%q))`, selector))
	p.do(chromedp.MouseClickXY(at[0], at[1]))
}

func (p tab) follow(selector string) {
	p.Helper()
	p.do(chromedp.Navigate(eval[string](p, fmt.Sprintf(`document.querySelector(%q).href`, selector))))
}

func (p tab) focus(selector string) {
	p.Helper()
	p.expect("it takes the focus", fmt.Sprintf(`(e => (e.focus(), document.activeElement == e))(document.querySelector(%q))`, selector))
}

func (p tab) press(keys ...string) {
	p.Helper()
	for _, key := range keys {
		if key != kb.Enter {
			p.do(chromedp.KeyEvent(key))
			continue
		}
		// KeyEvent sends the character apart from the key, so it would reach whatever the key gave the focus to.
		events := kb.Encode('\r')
		events[0].Text = kb.Enter
		for _, event := range []*input.DispatchKeyEventParams{events[0], events[2]} {
			if _, err := chromedp.Call(p.ctx, input.DispatchKeyEvent, *event); err != nil {
				p.Fatal(err)
			}
		}
	}
}

func (p tab) scheme(name string) {
	p.Helper()
	features := []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}}
	if _, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Features: features}); err != nil {
		p.Fatal(err)
	}
}

// screenshot saves the whole page, if PERFCAGE_TEST_SCREENSHOTS names a folder.
func (p tab) screenshot(view string) {
	p.Helper()
	dir := os.Getenv("PERFCAGE_TEST_SCREENSHOTS")
	if dir == "" {
		return
	}
	png, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, filepath.Base(p.Name())+"-"+view+".png"), png, 0o644)
	}
	if err != nil {
		p.Fatal(err)
	}
}
