package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/sluice-console/sluice/client"
	"github.com/sluice-console/sluice/internal/cli"
	"github.com/sluice-console/sluice/internal/exactjson"
	"github.com/sluice-console/sluice/web/wire"
)

// askingFlags make sluice ask put a question with fields, or take a proposal through several versions.
type askingFlags struct {
	Question   string `placeholder:"FILE" help:"Ask for values, and print the answer as JSON. The file, or - for standard input, holds {\"fields\": [...]}."`
	Revisable  bool   `help:"Let the reviewer send it back for changes."`
	Supersedes string `placeholder:"ID" help:"Your earlier review, which this one replaces."`
}

var errQuestionWithCommand = errors.New("--question cannot go with a command, since an answer approves nothing")

var uploadID = regexp.MustCompile(`^[0-9a-f]{64}$`)

// readQuestion returns nil if there is none. An option's file is the ID of an upload, or else a path from the
// question's own folder, which it uploads.
func (f askingFlags) readQuestion(ctx context.Context, sluice *client.Client) (*client.Question, error) {
	if f.Question == "" {
		return nil, nil
	}
	source, err := cli.ReadInput(f.Question, wire.MaxJSON)
	if err != nil {
		return nil, err
	}
	var question client.Question
	if err := exactjson.Decode(source, &question); err != nil {
		return nil, fmt.Errorf("--question: %w", err)
	}
	for _, field := range question.Fields {
		for i, option := range field.Options {
			if option.File == "" || uploadID.MatchString(option.File) {
				continue
			}
			field.Options[i].File, err = f.upload(ctx, sluice, option.File)
			if err != nil {
				return nil, fmt.Errorf("--question: the file of option %s: %w", option.ID, err)
			}
		}
	}
	return &question, nil
}

func (f askingFlags) upload(ctx context.Context, sluice *client.Client, path string) (id string, err error) {
	if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(f.Question), path)
	}
	content, err := cli.ReadInput(path, wire.MaxFile)
	if err != nil {
		return "", err
	}
	return sluice.Upload(ctx, filepath.Base(path), content)
}

// reportAnswer succeeds only if the question was answered. Unless quiet, it prints the answer on one line.
func reportAnswer(review client.Review, quiet bool) error {
	if !review.HasAnswer() && review.State == client.Answered && !review.SentBack() {
		return errors.New("the answer was erased; ask again under a new key")
	}
	if !review.HasAnswer() {
		return fmt.Errorf("not answered: it was %s%s", cli.DescribeEnding(review), howToRevise(review))
	}
	say("It was %s.", cli.DescribeEnding(review))
	if !quiet {
		fmt.Println(string(review.Decision.Answer))
	}
	return nil
}

// howToRevise is a further line for the error of a review that was sent back.
func howToRevise(review client.Review) string {
	if !review.SentBack() || review.SupersededBy != "" {
		return ""
	}
	return "\nSend the new version under a new key, with --supersedes " + review.ID
}
