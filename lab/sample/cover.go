package sample

import (
	"context"
	"fmt"

	"github.com/sluice-console/sluice/client"
)

// cover draws four covers for an episode, and asks which one to use. If it is sent back, it draws four more.
func (s Studio) cover(ctx context.Context, e episode) error {
	var asked client.Review
	for round := 1; round == 1 || asked.SentBack(); round++ {
		options, err := s.drawCovers(ctx, e, round)
		if err != nil {
			return err
		}
		asked, err = s.Shots.Ask(ctx, client.ReviewRequest{
			Key:   fmt.Sprintf("%s/cover/%d", e.run(), round),
			RunID: e.run(),
			Title: fmt.Sprintf("Which cover for episode %d?", e),
			Question: &client.Question{Fields: []client.Field{
				{Name: "cover", Label: "Cover", Type: client.ChoiceField, Required: true, Options: options},
				{Name: "tagline", Label: "A line to print on it", Type: client.TextField},
			}},
			Category:   "cover",
			Blocks:     2,
			Revisable:  true,
			Supersedes: asked.ID,
		})
		if err != nil {
			return err
		}
	}
	if !asked.HasAnswer() {
		s.Say("nobody chose a cover, so episode %d keeps the cover of the series", e)
		return nil
	}
	var answer struct{ Cover, Tagline string }
	if err := asked.ReadAnswer(&answer); err != nil {
		return err
	}
	s.Say("episode %d gets cover %s, with the line %q", e, answer.Cover, answer.Tagline)
	return nil
}

func (s Studio) drawCovers(ctx context.Context, e episode, round int) ([]client.FieldOption, error) {
	var options []client.FieldOption
	for i, id := range []string{"A", "B", "C", "D"} {
		light, picture := drawShot(int(e), shotsPerEpisode+4*round+i)
		file, err := s.Shots.Upload(ctx, fmt.Sprintf("%s-cover-%d%s.svg", e.run(), round, id), picture)
		if err != nil {
			return nil, err
		}
		options = append(options, client.FieldOption{ID: id, Label: id + ", at " + light, File: file})
	}
	return options, nil
}
