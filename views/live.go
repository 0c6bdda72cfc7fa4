package views

import (
	"context"
	"slices"

	"github.com/a-h/templ"
)

// Every page is live without asking: static/js/refresh.js fetches it again and patches it. A template has only to mark
// the rows of a list that people work through, with one of the functions here, so that those stay where they are.
// Rows with no mark, such as a ledger's or a timeline's, come and go as on a reload.

// Shows says what a page shows, and so whether it can be fetched again.
type Shows string

// The things that a page can show.
const (
	ShowsPage    Shows = ""        // what its address gives
	ShowsRefusal Shows = "refusal" // the same, with a refused form in it
	ShowsAnswer  Shows = "answer"  // the answer to a form, such as a check page, which has no address
)

// row marks an element as a row of the named list. Its key must be unique in the page.
// Once the server stops rendering the row, it stays in place and says that it is gone.
func row(list, key string) templ.Attributes {
	return templ.Attributes{"data-list": list, "data-row": key}
}

// fixedRow is a row whose facts never change, so it stays as it is when it leaves the list.
func fixedRow(list, key string) templ.Attributes {
	attributes := row(list, key)
	attributes["data-fixed"] = true
	return attributes
}

// findableRow is a row that its handler still renders after it has left the list, so that it can say how it ended.
// The handler finds it by its key, with withDeparted. urgent is empty, or the word that announces its arrival.
func findableRow(ctx context.Context, list, key, urgent string) templ.Attributes {
	attributes := row(list, key)
	attributes["data-findable"] = true
	attributes["data-departed"] = slices.Contains(frameOf(ctx).Departed, key)
	attributes["data-urgent"] = urgent
	return attributes
}
