package browser

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/synch4go/synch/internal/backstage"
	"github.com/synch4go/synch/internal/jobs"
	"github.com/synch4go/synch/internal/server"
	"github.com/synch4go/synch/internal/testkit"
	"github.com/synch4go/synch/internal/testsite"
	"github.com/synch4go/synch/report"
)

const password = "a long password"

// console is a site that is being served.
type console struct {
	*testsite.Site
	address, setupLink string
}

func serve(t testing.TB, s *testsite.Site) *console {
	store, err := backstage.Of(s).State(t.Context())
	testkit.Must(t, err)
	ready, ended := make(chan *console), make(chan error, 1)
	go func() {
		ended <- server.Serve(t.Context(), jobs.NewDesk(s.Site, store, slog.New(slog.DiscardHandler)),
			server.Options{Listen: "127.0.0.1:0", Ready: func(address, link string) { ready <- &console{s, address, link} }})
	}()
	select {
	case c := <-ready:
		t.Cleanup(func() {
			testkit.Must(t, <-ended)
			testkit.Must(t, store.Close())
		})
		return c
	case err := <-ended:
		t.Fatal(err)
		return nil
	}
}

// chromium starts the browser, with nothing that would reach beyond the machine.
func chromium(t *testing.T) context.Context {
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("SYNCH_TEST_REQUIRE") != "1" {
		t.Skip("chromium is not on the PATH; make test installs it")
	}
	testkit.Must(t, err)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.WindowSize(1366, 900),
		chromedp.StartTimeout(2*time.Minute), chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("no-proxy-server", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		// Without these, each page gets a renderer of its own, which doubles the test's time.
		chromedp.Flag("disable-features", "Translate,BackForwardCache,RenderDocument,ProactivelySwapBrowsingInstance"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, stop = chromedp.NewContext(ctx)
	t.Cleanup(stop)
	testkit.Must(t, chromedp.Do(ctx))
	return ctx
}

// clerk is a person at the browser.
type clerk struct {
	t         *testing.T
	ctx       context.Context
	language  report.Language
	tag       string
	downloads string
}

func newClerk(ctx context.Context, t *testing.T, tag string) *clerk {
	ctx, stop := context.WithTimeout(ctx, 5*time.Minute)
	c := &clerk{t, ctx, report.ChooseLanguage(tag), tag, t.TempDir()}
	_, err := chromedp.CallBrowser(ctx, browser.SetDownloadBehavior, browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: c.downloads})
	testkit.Must(t, err)
	messages, done := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			// The browser also logs each page that refuses something, by its status, and hints for password managers.
			if err == nil && message.Type != "debug" && !strings.Contains(message.Text, "responded with a status of 4") {
				t.Errorf("the browser logged %+v", message)
			}
		}
	}()
	t.Cleanup(func() {
		stop()
		<-done
	})
	return c
}

func (c *clerk) do(steps ...chromedp.Action[chromedp.Void]) {
	c.t.Helper()
	testkit.Must(c.t, chromedp.Do(c.ctx, steps...))
}

// script fills a piece of JavaScript with strings.
func script(format string, values ...string) string {
	var quoted []any
	for _, value := range values {
		text, _ := json.Marshal(value) // a string always marshals
		quoted = append(quoted, text)
	}
	return fmt.Sprintf(format, quoted...)
}

func (c *clerk) read(expression string) string {
	c.t.Helper()
	text, err := chromedp.Run(c.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		c.t.Fatalf("%s: %v", expression, err)
	}
	return text
}

func (c *clerk) text(selector string) string {
	c.t.Helper()
	return c.read(script("document.querySelector(%s).innerText", selector))
}

func (c *clerk) await(what string, happened func() bool) {
	c.t.Helper()
	for began := time.Now(); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Since(began) > time.Minute {
			c.t.Fatalf("waited in vain for %s at:\n%s", what, c.text("body"))
		}
	}
}

// turn does what leads to another page, and waits for that, and for its job to end.
func (c *clerk) turn(act func()) {
	c.t.Helper()
	c.read("document.left = true")
	act()
	c.await("the next page", func() bool {
		// It fails while one page gives way to the next.
		there, _ := chromedp.Run(c.ctx, chromedp.Evaluate[bool](`!document.left && document.readyState == "complete" && !document.getElementById("running")`))
		return there
	})
	if c.read(`document.querySelector("main img, main script")`) != "null" {
		c.t.Fatalf("a name or a value became markup at %s", c.read("location"))
	}
}

func (c *clerk) open(address string) {
	c.t.Helper()
	c.turn(func() { c.do(chromedp.Navigate(address)) })
}

func (c *clerk) click(selector string) {
	c.t.Helper()
	if c.read(script(`(e => e?.checkVisibility() && !e.matches(":disabled") && !e.click())(document.querySelector(%s))`, selector)) != "true" {
		c.t.Fatalf("there is no %s to click at:\n%s", selector, c.text("body"))
	}
}

func (c *clerk) press(selector string) {
	c.t.Helper()
	c.turn(func() { c.click(selector) })
}

// fill takes selectors and their values, in turn.
func (c *clerk) fill(pairs ...string) {
	c.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		c.read(script("document.querySelector(%s).value = %s", pairs[i], pairs[i+1]))
	}
}

func (c *clerk) choose(path string) {
	c.t.Helper()
	c.do(chromedp.SetUploadFiles(chromedp.CSS("[type=file]"), []string{path}))
}

func (c *clerk) download() string {
	c.t.Helper()
	c.click("a.download")
	path := filepath.Join(c.downloads, filepath.Base(strings.Fields(c.text("a.download"))[1]))
	c.await(path, func() bool {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0
	})
	return path
}

// sees wants each of the texts, in the clerk's language, in a part of the page.
func (c *clerk) sees(selector string, texts ...string) {
	c.t.Helper()
	shown := c.text(selector)
	for _, text := range texts {
		if text = c.language.Say(text); !strings.Contains(strings.ToLower(shown), strings.ToLower(text)) {
			c.t.Fatalf("%q is not in:\n%s", text, shown)
		}
	}
}

// picture saves the page at two widths, if pictures are wanted.
func (c *clerk) picture(name string) {
	c.t.Helper()
	dir := os.Getenv("SYNCH_SCREENSHOTS")
	if dir == "" {
		return
	}
	for _, width := range []int64{390, 1366} {
		c.do(chromedp.EmulateViewport(width, 400))
		if c.read("document.documentElement.scrollWidth > innerWidth") == "true" {
			c.t.Errorf("%s is wider than a window of %d pixels", name, width)
		}
		png, err := chromedp.Run(c.ctx, chromedp.FullScreenshot(100))
		testkit.Must(c.t, err)
		testkit.Must(c.t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d-%s.png", c.tag, width, name)), png, 0o644))
	}
}
