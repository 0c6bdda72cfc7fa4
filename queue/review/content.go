package review

import (
	"encoding/json"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// Content is the part of a review that is kept outside the log, and can be erased.
type Content struct {
	Summary  string          `json:"summary,omitempty"`
	Args     json.RawMessage `json:"args,omitempty"`
	Evidence []Evidence      `json:"evidence,omitempty"`
	Metadata json.RawMessage `json:"metadata,omitempty"`
	Facts    json.RawMessage `json:"facts,omitempty"`
	Question *Form           `json:"question,omitempty"`
	// TokenID is the token that asked. It is kept only where an allowance could need it: with an action and a run.
	TokenID string `json:"token_id,omitempty"`
	// NamedBudget is the budget that a gateway's call names, before any rule has set one.
	NamedBudget string `json:"named_budget,omitempty"`
}

// Uploads lists the IDs of the files that the content names, as evidence or in a question's options.
func (c Content) Uploads() []string {
	ids := c.Question.files()
	for _, e := range c.Evidence {
		if e.Type == Upload {
			ids = append(ids, e.Text())
		}
	}
	return ids
}

// putContent stores content for the review with this ID, and returns the digest under which it is kept.
func putContent(tx *store.Tx, id string, content Content) (body string, err error) {
	data, err := exactjson.Marshal(content)
	if err != nil {
		return "", err
	}
	return tx.PutBody(id, data)
}

// readContent reads one version of a review's content. It is not found once it has been erased.
func readContent(r store.Reader, review Review, body string) (content Content, found bool, err error) {
	data, found, err := store.Body(r, review.Project, review.ID, body)
	if err != nil || !found {
		return Content{}, false, err
	}
	err = json.Unmarshal(data, &content)
	return content, true, err
}

// requireContent reads a review's current content, and refuses if it was erased.
func requireContent(r store.Reader, review Review) (Content, error) {
	content, found, err := readContent(r, review, review.Body)
	if err != nil {
		return Content{}, err
	}
	if !found {
		return Content{}, problem.New(problem.Conflict, "erased",
			"the content of this review was erased; submit it again under a new key")
	}
	return content, nil
}
