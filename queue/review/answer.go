package review

import (
	"crypto/rand"

	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/store"
)

// AnswerStored records where the answer to a question is kept. The decision follows it in the same command.
type AnswerStored struct {
	Body string `json:"body"`
}

func (AnswerStored) EventType() string { return "review.answer_stored" }
func (AnswerStored) Describe() string  { return "filled in the form" }

func (c AnswerStored) apply(r *Review, _ store.Event) { r.AnswerBody = c.Body }

// answerBody is an answer as it is stored, outside the log.
type answerBody struct {
	Values Values `json:"values"`
	// Salt is random. The body's digest stays in the log, and an erased yes or no could otherwise be found from it.
	Salt string `json:"salt"`
}

// answers reports whether a choice fills in this review's form. An approval may have a choice with the same ID.
func (t Terms) answers(choice string) bool { return t.Kind == Question && choice == Answer }

// storeAnswer checks a ballot's answer against the form, and keeps it. A ballot with another choice must have none.
func storeAnswer(tx *store.Tx, review Review, ballot Ballot) error {
	if !review.answers(ballot.Choice) {
		if ballot.Answer != nil {
			return problem.Field("answer", `goes only with the choice "answer", on a review of kind question`)
		}
		return nil
	}
	content, err := requireContent(tx, review)
	if err != nil {
		return err
	}
	values, err := content.Question.Check(ballot.Answer)
	if err != nil {
		return err
	}
	data, err := exactjson.Marshal(answerBody{Values: values, Salt: rand.Text()})
	if err != nil {
		return err
	}
	body, err := tx.PutBody(review.ID, data)
	if err != nil {
		return err
	}
	return tx.Append(review.ID, AnswerStored{Body: body})
}

// readAnswer returns nil if the review has no answer, or if that was erased.
func readAnswer(r store.Reader, review Review) (Values, error) {
	if review.AnswerBody == "" {
		return nil, nil
	}
	data, found, err := store.Body(r, review.Project, review.ID, review.AnswerBody)
	if err != nil || !found {
		return nil, err
	}
	var body answerBody
	err = exactjson.Unmarshal(data, &body)
	return body.Values, err
}

// requireSameAnswer refuses a ballot for an answered question unless it has the very values that were stored.
// Taken for a repeat, another answer would be reported as accepted and never reach the agent.
func requireSameAnswer(tx *store.Tx, review Review, ballot Ballot) error {
	if review.AnswerBody == "" || !review.answers(ballot.Choice) {
		return nil
	}
	stored, err := readAnswer(tx, review)
	if err != nil {
		return err
	}
	given := Values{}
	for name, value := range ballot.Answer {
		if !exactjson.IsAbsent(value) {
			given[name] = value
		}
	}
	storedDigest, err := digestOf(stored)
	if err != nil {
		return err
	}
	givenDigest, err := digestOf(given)
	if err != nil {
		return err
	}
	if storedDigest != givenDigest {
		return review.tooLate()
	}
	return nil
}
