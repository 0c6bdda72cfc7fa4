package queue_test

import (
	"testing"
	"time"

	"github.com/sluice-console/sluice/internal/duration"
	"github.com/sluice-console/sluice/queue/review"
)

func TestAnOldQuestionGoesWithItsAnswerAndItsPictures(t *testing.T) {
	eachRetentionFixture(t, func(t *testing.T, f retentionFixture) {
		option := review.FieldOption{ID: "a", Label: "the label", File: upload(f.World, f.agent, "the picture").Text()}
		form := &review.Form{Fields: []review.Field{
			{Name: "cover", Type: review.ChoiceField, Options: []review.FieldOption{option}},
			{Name: "why", Type: review.TextField},
		}}
		asked := f.Submit(f.agent, review.Request{Key: "cover", Question: form})
		answer := review.Ballot{Choice: review.Answer, Answer: review.Values{"why": []byte(`"the reason"`)}}
		must(f.Reviews.Decide(t.Context(), f.dana, asked.ID, answer))
		for _, kept := range []bool{true, false} {
			f.pass(duration.Day + time.Second)
			for _, text := range []string{"the label", "the picture", "the reason"} {
				if holds(f.World, text) != kept {
					t.Errorf("%s is kept: %t, want %t", text, !kept, kept)
				}
			}
		}
	})
}
