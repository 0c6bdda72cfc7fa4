package gate

import (
	"encoding/json"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/store"
)

// Content is the part of a result or a finding that is kept outside the log, and can be erased.
type Content struct {
	Result   json.RawMessage `json:"result,omitempty"`
	Evidence json.RawMessage `json:"evidence,omitempty"`
	Outputs  []Output        `json:"outputs,omitempty"`
}

// putContent stores content as a body of the action, and returns the body's name. Empty content gives "".
func (c command) putContent(actionID string, content Content) (string, error) {
	data, err := exactjson.Marshal(content)
	if err != nil {
		return "", err
	}
	if string(data) == "{}" {
		return "", nil
	}
	return c.PutBody(actionID, data)
}

func readContent(r store.Reader, a Action, body string) (content Content, erased bool, err error) {
	if body == "" {
		return Content{}, false, nil
	}
	data, found, err := store.Body(r, a.Project, a.ActionID, body)
	if err != nil {
		return Content{}, false, err
	}
	if !found {
		return Content{}, true, nil
	}
	err = json.Unmarshal(data, &content)
	return content, false, err
}
