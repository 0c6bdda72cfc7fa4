package web_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"net/http"
	"strings"
	"testing"

	"github.com/sluice-console/sluice/policy"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/web/webtest"
)

// asker is an agent that speaks to the API in JSON, so that a test sees the very bytes that a program would.
type asker struct {
	*webtest.Caller
	site  *webtest.Site
	token string
}

func newAsker(s *webtest.Site) asker {
	token := s.MachineToken("studio", policy.Agent)
	return asker{s.WithToken(token), s, token}
}

// ask submits a review, and waits for its decision in the background.
func (a asker) ask(request string) (id string, told <-chan webtest.Response) {
	id = a.Post("/api/v1/reviews", request).Want(http.StatusCreated).Field("id")
	answer := make(chan webtest.Response, 1)
	go func() { answer <- a.Get("/api/v1/reviews/" + id + "?wait=5m") }()
	return id, answer
}

func (a asker) picture(shade color.Color) (fileID string) {
	picture := image.NewRGBA(image.Rect(0, 0, 640, 480))
	draw.Draw(picture, picture.Bounds(), image.NewUniform(shade), image.Point{}, draw.Src)
	var encoded bytes.Buffer
	a.site.OK(png.Encode(&encoded, picture))
	fileID, err := a.site.Client(a.token).Upload(a.site.T.Context(), "cover.png", encoded.Bytes())
	a.site.OK(err)
	return fileID
}

// labelled is the selector of the control that a label names.
func labelled(b *webtest.Browser, label string) string {
	const find = `CSS.escape([...document.querySelectorAll("main label")].find(e => e.innerText.startsWith(%q)).htmlFor)`
	return "#" + b.Eval(fmt.Sprintf(find, label))
}

func pickOneOfFourPictures(t *testing.T, agent asker, b *webtest.Browser, look func(string)) {
	var options []string
	for i, label := range []string{"Harbour", "Lighthouse", "<b>Storm</b>", "Dawn"} {
		file := agent.picture(color.RGBA{uint8(40 + 50*i), 120, uint8(200 - 40*i), 255})
		options = append(options, fmt.Sprintf(`{"id": "cover-%d", "label": %q, "file": %q}`, i, label, file))
	}
	id, told := agent.ask(`{"key": "cover", "title": "Which cover for episode 4?", "question": {"fields": [
		{"name": "cover", "label": "Cover", "type": "choice", "required": true,
			"options": [` + strings.Join(options, ",") + `]},
		{"name": "why", "label": "Why?", "type": "text"}]}}`)
	b.Open(review.Path(id))
	b.Sees(".option", "<b>Storm</b>")
	const sideBySide = `(([a, b]) => a.y === b.y && a.right < b.x)
		([...document.querySelectorAll(".option img")].map(e => e.getBoundingClientRect()))`
	if b.Eval(sideBySide) != "true" {
		t.Error("the pictures are not side by side")
	}
	b.Follow("Send the answer")
	b.Sees(".entries .error", "“Cover” is required.")
	b.Click(".pictures > :nth-child(3) img", "")
	look("question-pictures")
	b.Follow("Send the answer")
	(<-told).Want(http.StatusOK, `"state":"answered"`, `"answer":{"cover":"cover-2"}`)
	b.Open(review.Path(id))
	b.Sees(".answer", "<b>Storm</b>")
	look("question-answered")
}

func mendAMistakeInAForm(t *testing.T, agent asker, b *webtest.Browser, look func(string)) {
	id, told := agent.ask(`{"key": "order", "title": "Order the prints", "irreversibility": "irreversible",
		"question": {"fields": [
		{"name": "price", "label": "Price", "type": "number", "required": true},
		{"name": "on", "label": "Delivery date", "type": "date", "required": true},
		{"name": "signed", "label": "Signed copies", "type": "boolean", "required": true},
		{"name": "sizes", "label": "Sizes", "type": "choice", "multiple": true,
			"options": [{"id": "a4", "label": "A4"}, {"id": "a3", "label": "A3"}, {"id": "a2", "label": "A2"}]},
		{"name": "note", "label": "Message", "type": "text"}]}}`)
	b.Open(review.Path(id))
	price, message := labelled(b, "Price"), labelled(b, "Message")
	b.Fill(price, "12,50")
	b.Fill(labelled(b, "Delivery date"), "2027-03-01")
	b.Click(".option", "No")
	b.Click(".option", "A4")
	b.Click(".option", "A2")
	b.Fill(message, "Two lines,\nand <i>no markup</i>")
	b.Follow("Send the answer")
	b.Sees(".field:has("+price+") .error", "“Price” must be a number")
	wantValue(t, b, price, "12,50")
	look("question-mistake")

	b.Fill(price, "12345678901234567890.50")
	b.Follow("Send the answer")
	b.Sees(".answer", "12345678901234567890.50")
	b.Follow("Go back")
	wantValue(t, b, message, "Two lines,\nand <i>no markup</i>")
	b.Follow("Send the answer")
	b.Follow("Send the answer: Order the prints")
	(<-told).Want(http.StatusOK, `"answer":{"note":"Two lines,\nand <i>no markup</i>","on":"2027-03-01",`+
		`"price":12345678901234567890.50,"signed":false,"sizes":["a4","a2"]}`)
}

func sendBackAndApproveTheSecondVersion(_ *testing.T, agent asker, b *webtest.Browser, look func(string)) {
	const proposal = `{"key": %q, "title": "Announce episode 4", "revisable": true, "editable": true, "supersedes": %q,
		"action": {"name": "mail.send", "args": {"to": "all", "rate": 1.0, "body": "Hello,\r\n%s\r\nThe studio"}}}`
	first, told := agent.ask(fmt.Sprintf(proposal, "mail/1", "", "It is out on Monday."))
	b.Open(review.Path(first))
	b.Follow("Ask for changes")
	b.Sees(".decide .error", "is required")
	b.Fill(noteField, "It is Friday, not Monday")
	b.Follow("Ask for changes")
	(<-told).Want(http.StatusOK, `"state":"answered"`, `"choice":"request_changes"`, `"note":"It is Friday, not Monday"`)

	_, told = agent.ask(fmt.Sprintf(proposal, "mail/2", first, "It is out on Friday."))
	b.Open(review.Path(first))
	b.Follow("Read version 2")
	b.Sees(".rounds", "It is Friday, not Monday")
	b.Sees(".changes .removed", "It is out on Monday.")
	b.Sees(".changes .added", "It is out on Friday.")
	look("revision")
	b.Follow("Approve")
	(<-told).Want(http.StatusOK, `"state":"approved"`,
		`"args":{"to":"all","rate":1.0,"body":"Hello,\r\nIt is out on Friday.\r\nThe studio"}`).Lacks("original_args")
}

func changeOneArgument(t *testing.T, agent asker, b *webtest.Browser, _ func(string)) {
	id, told := agent.ask(`{"key": "pay", "title": "Pay the invoice", "editable": true, "action": {"name": "pay",
		"args": {"body": {"amount": 900.00, "fee": 1.0}, "memo": "\na\r\nb", "text": "\r\nc\r\n", "on": "2027-01-31"}}}`)
	b.Open(review.Path(id))
	amount := labelled(b, "body › amount")
	b.Fill(amount, "90.10")
	b.Follow("Approve")
	b.Follow("Go back")
	wantValue(t, b, amount, "90.10")
	b.Follow("Approve")
	b.Follow("with my changes")
	(<-told).Want(http.StatusOK,
		`"args":{"body":{"amount":90.10,"fee":1.0},"memo":"\na\r\nb","text":"\r\nc\r\n","on":"2027-01-31"}`)
}

func TestAskingOnAPhone(t *testing.T) {
	t.Parallel()
	browser := webtest.NewBrowser(t, "")
	for _, mode := range []string{"with scripts", "without scripts"} {
		t.Run(mode, func(t *testing.T) {
			s := webtest.SQLite(t)
			agent := newAsker(s)
			b := s.Reuse(browser, s.Person("dana", policy.Approver))
			b.Phone()
			look := func(name string) {
				b.Resize(1440, 860)
				b.Inspect(name)
				b.Phone()
			}
			if mode == "without scripts" {
				b.WithoutScripts()
				look = func(string) {}
			}
			pickOneOfFourPictures(t, agent, b, look)
			mendAMistakeInAForm(t, agent, b, look)
			sendBackAndApproveTheSecondVersion(t, agent, b, look)
			changeOneArgument(t, agent, b, look)
			if b.Eval(`document.querySelector(".unsent") !== null`) == "true" {
				t.Errorf("what was accepted is still a draft: %s", b.Text(".unsent"))
			}
		})
	}
}
