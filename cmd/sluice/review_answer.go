package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/queue/review"
	"github.com/sluice-console/sluice/views"
)

type reviewRequestChangesCommand struct{ ballotFlags }

func (c reviewRequestChangesCommand) Run(ctx context.Context) error {
	return c.cast(ctx, client.Ballot{Choice: client.ChoiceRequestChanges})
}

type reviewAnswerCommand struct {
	ballotFlags
	Values []string `arg:"" optional:"" sep:"none" placeholder:"NAME=VALUE" help:"A field's value, as NAME=VALUE. Repeat the name for each option of a multiple choice."`
	Answer *string  `placeholder:"JSON" help:"The whole answer as an object, instead."`
}

func (c reviewAnswerCommand) Run(ctx context.Context) error {
	answer, err := c.answer(ctx)
	if err != nil {
		return err
	}
	return c.cast(ctx, client.Ballot{Choice: client.ChoiceAnswer, Answer: answer})
}

func (c reviewAnswerCommand) answer(ctx context.Context) (review.Values, error) {
	answer := review.Values{}
	if c.Answer != nil {
		if len(c.Values) > 0 {
			return nil, errors.New("give either NAME=VALUE or --answer, not both")
		}
		if err := exactjson.Decode([]byte(*c.Answer), &answer); err != nil {
			return nil, fmt.Errorf("--answer: %w", err)
		}
		return answer, nil
	}
	sluice, err := c.client()
	if err != nil {
		return nil, err
	}
	asked, err := sluice.Review(ctx, c.ID)
	if err != nil {
		return nil, err
	}
	if asked.Question == nil {
		return nil, errors.New("that review has no question to answer; read it with sluice review show " + c.ID)
	}
	return typedValues(asked.Question.Fields, c.Values)
}

// typedValues gives each NAME=VALUE the type of its field, as the console does. The server checks the result.
func typedValues(fields []client.Field, pairs []string) (review.Values, error) {
	texts := map[string][]string{}
	for _, pair := range pairs {
		name, text, isPair := strings.Cut(pair, "=")
		if !isPair {
			return nil, fmt.Errorf("%q must be NAME=VALUE", pair)
		}
		texts[name] = append(texts[name], text)
	}
	values := review.Values{}
	for name, given := range texts {
		var entry views.Entry
		if i := slices.IndexFunc(fields, func(f client.Field) bool { return f.Name == name }); i >= 0 {
			entry.Type = review.FieldType(fields[i].Type)
			entry.Multiple = fields[i].Multiple
		}
		if len(given) > 1 && !entry.Multiple {
			return nil, fmt.Errorf("%s is given %d times, and takes one value", name, len(given))
		}
		values[name] = entry.Value(given)
	}
	return values, nil
}

// printQuestion prints a question's fields, and its answer if it has one.
func printQuestion(asked client.Review) {
	if asked.Question == nil {
		return
	}
	for _, field := range asked.Question.Fields {
		traits := string(field.Type)
		if field.Multiple {
			traits += ", multiple"
		}
		if field.Required {
			traits += ", required"
		}
		lines := []string{field.Label}
		for _, option := range field.Options {
			lines = append(lines, describeOption(option))
		}
		printQuoted(fmt.Sprintf("Field: %s (%s)", field.Name, traits), strings.TrimSpace(strings.Join(lines, "\n")))
	}
	if asked.HasAnswer() {
		printQuoted("Answer", exactjson.Indent(asked.Decision.Answer))
	}
}

func describeOption(option client.FieldOption) string {
	text := option.ID
	if option.Label != "" {
		text += ": " + option.Label
	}
	if option.File != "" {
		text += " (its file is on the review's page)"
	}
	return text
}
