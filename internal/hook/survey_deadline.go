package hook

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// surveyWithin is far more than any ordinary call needs.
const surveyWithin = 10 * time.Second

// surveyInTime is survey with an end, for a slow disk or a line that no bound foresaw. A hook that hung would be
// stopped by the agent, which may then run its tool. If it gives up, its goroutine is left until the process exits.
func (c toolCall) surveyInTime(ctx context.Context) (*survey, error) {
	ctx, cancel := context.WithTimeout(ctx, surveyWithin)
	defer cancel()
	done := make(chan *survey, 1)
	failed := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				failed <- fmt.Errorf("the tool call could not be looked through: %v", cause)
			}
		}()
		done <- c.survey()
	}()
	select {
	case seen := <-done:
		return seen, nil
	case err := <-failed:
		return nil, err
	case <-ctx.Done():
		return nil, errors.New("the tool call took too long to look through; make it shorter, or name fewer files")
	}
}
