package console

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"streamsql/internal/testserver"
)

// browser is a tab of headless Chromium, driven by the DevTools protocol over a pair of pipes.
type browser struct {
	t        *testing.T
	commands *os.File
	answers  *os.File
	reader   *bufio.Reader
	lastID   int
	session  string
}

// answer has the fields of all the results that are read here.
type answer struct {
	TargetID, SessionID string
	Result              struct{ Value string }
}

func openBrowser(t *testing.T) *browser {
	program, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("this test needs chromium on PATH")
	}
	profile, err := os.MkdirTemp("", "chromium") // Its helpers may outlive it for a moment, which t.TempDir would not forgive.
	theirCommands, commands, errIn := os.Pipe()
	answers, theirAnswers, errOut := os.Pipe()
	if err = cmp.Or(err, errIn, errOut); err != nil {
		t.Fatal(err)
	}
	command := exec.Command(program, "--headless", "--remote-debugging-pipe", "--user-data-dir="+profile, "--no-first-run", "--disable-gpu",
		"--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage")
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox")
	}
	command.ExtraFiles = []*os.File{theirCommands, theirAnswers}
	if err := cmp.Or(command.Start(), theirCommands.Close(), theirAnswers.Close()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		commands.Close()
		answers.Close()
		_ = command.Process.Kill()
		_ = command.Wait()
		os.RemoveAll(profile)
	})
	b := &browser{t: t, commands: commands, answers: answers, reader: bufio.NewReader(answers)}
	tab := b.call("Target.createTarget", `{"url":"about:blank"}`).TargetID
	b.session = b.call("Target.attachToTarget", `{"flatten":true,"targetId":`+quote(tab)+`}`).SessionID
	return b
}

// call returns a command's result, which is empty if it failed, as it may while a page loads.
func (b *browser) call(method, params string) answer {
	b.t.Helper()
	b.lastID++
	if b.session != "" {
		params += `,"sessionId":` + quote(b.session)
	}
	_, err := fmt.Fprintf(b.commands, `{"id":%d,"method":%q,"params":%s}`+"\x00", b.lastID, method, params)
	for err = cmp.Or(err, b.answers.SetReadDeadline(time.Now().Add(testserver.Patience))); err == nil; {
		var message struct {
			ID     int
			Result answer
		}
		var text []byte
		if text, err = b.reader.ReadBytes(0); err == nil && json.Unmarshal(text[:len(text)-1], &message) == nil && message.ID == b.lastID {
			return message.Result
		}
	}
	b.t.Fatalf("%s: %v", method, err)
	return answer{}
}

func (b *browser) visit(url string) { b.call("Page.navigate", `{"url":`+quote(url)+`}`) }

// await evaluates an expression, in which $ finds an element that shows, until it has the wanted text.
func (b *browser) await(expression, want string) {
	b.t.Helper()
	script := `(async ($) => String(await (` + expression + `)))((s) => [...document.querySelectorAll(s)].find((e) => e.checkVisibility())).catch(String)`
	testserver.Eventually(b.t, expression, want, func() string {
		return b.call("Runtime.evaluate", `{"awaitPromise":true,"expression":`+quote(script)+`}`).Result.Value
	})
}

func (b *browser) click(selector string) {
	b.t.Helper()
	b.await(`$(`+quote(selector)+`).click()`, "undefined")
}

func (b *browser) awaitText(selector, text string) {
	b.t.Helper()
	b.await(`((all) => all.includes(`+quote(text)+`) || all)($(`+quote(selector)+`).textContent)`, "true")
}

func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.await(`void ($(`+quote(selector)+`).value = `+quote(text)+`)`, "undefined")
}

func TestBrowser(t *testing.T) {
	t.Parallel()
	const markup = `<img src=x onerror=alert(1)><b>bold</b>`
	const noMarkup = `document.querySelectorAll('main img, main b').length`
	b, s := openBrowser(t), start(t, "scram")
	p := s.signIn("streamsql", password)
	p.run(strings.ReplaceAll(`CREATE TABLE t (k text PRIMARY KEY, n int); INSERT INTO t VALUES ('@', 9), ('plain', 10);
		CREATE MATERIALIZED VIEW "@" AS SELECT k AS "@", sum(n) AS n FROM t WHERE k <> 'x@' GROUP BY k; CHECKPOINT`, "@", markup))

	b.visit(s.url)
	b.fill("[name=password]", "wrong")
	b.click("form button")
	b.awaitText("[role=alert]", "password authentication failed")
	b.fill("[name=password]", password)
	b.click("form button")

	b.fill("textarea", `SELECT * FROM "`+markup+`" ORDER BY n DESC`)
	b.click("#run")
	b.await(`$('#output tbody').textContent`, "plain10"+markup+"9")
	p.run("UPDATE t SET n = 100 WHERE n = 9")
	b.await(`$('#output tbody').textContent`, markup+"100plain10")
	b.await(noMarkup, "0")
	b.click("#as-chart")
	b.await(`[...$('.bars').querySelectorAll('i')].map((bar) => bar.style.width)`, "100%,10%")
	b.click("#stop")
	b.awaitText("#status", "stopped")
	b.fill("textarea", "SELECT 1;\nSELECT '"+markup+"'::int")
	b.click("#run")
	b.awaitText("[role=alert]", `line 2: invalid input syntax for type integer: "`+markup)

	b.click("[href='#catalog']")
	b.click("a.node:has(.badge)")
	b.awaitText("h1", markup)
	b.await(`$('.graph').querySelectorAll('path').length`, "1")
	b.click("a.button")
	b.awaitText(".wide .graph", "Aggregate")
	b.awaitText(".stack", "Completed")
	b.click("#control")
	b.awaitText(".title .badge", "paused")
	b.await(noMarkup, "0")
	b.await(`performance.getEntriesByType('resource').every((r) => r.name.startsWith(location.origin))`, "true")

	// A page on another port of the same host, against a server that asks for no password.
	trusting := start(t, "trust")
	token := strings.TrimPrefix(trusting.signIn("", "").authorization, "Authorization: ")
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "<html><p>other") }))
	defer other.Close()
	b.visit(other.URL)
	b.awaitText("p", "other")
	b.await(`Promise.allSettled(['cors', 'no-cors'].flatMap((mode) => ['sign-in', 'query'].map((path) => fetch('`+trusting.url+`/api/' + path, {
		mode, method: 'POST', headers: {'Content-Type': 'application/json', Authorization: '`+token+`'}, body: '{"sql": "CREATE TABLE planted ()"}',
	})))).then((all) => all.some((one) => one.value?.ok))`, "false")
	awaitValue(t, trusting.Server, "SELECT count(*) FROM pg_class WHERE relname = 'planted'", "0")
}
