package queue_test

import "github.com/sluice-console/sluice/queue/review"

// questionsAndRounds has a question that is answered, a limited token's review with no action, and a proposal that is
// sent back and superseded.
func (f storyFixture) questionsAndRounds() {
	form := &review.Form{Fields: []review.Field{{Name: "copies", Type: review.NumberField, Required: true}}}
	asked := f.Submit(f.agent, review.Request{Key: "copies", Title: "How many copies?", Question: form})
	answer := review.Ballot{Choice: review.Answer, Answer: review.Values{"copies": []byte("12.0")}}
	f.do(f.Reviews.Decide(f.ctx, f.dana, asked.ID, answer))

	f.Submit(f.Agent("limited-asker", "render.*"), review.Request{Key: "no-action", Title: "Shall I go on?"})

	first := f.ask("round-1", func(r *review.Request) { r.Revisable = true })
	sendBack := review.Ballot{Choice: review.RequestChanges, Revision: 1, Note: "Pay half now"}
	f.do(f.Reviews.Decide(f.ctx, f.dana, first.ID, sendBack))
	second := f.ask("round-2", func(r *review.Request) { r.Supersedes = first.ID })
	f.Decide(f.dana, second.ID, review.Approve)
}
