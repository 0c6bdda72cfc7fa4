package sample

import (
	"context"
	"fmt"
	"time"

	"github.com/sluice-console/sluice/client"
)

// offer is a licence that a publisher would sell.
type offer struct {
	territory string
	years     int
	price     client.Money
}

// offers are in the order in which the agent proposes them. A real agent would read the reviewer's note. This one
// only knows how to ask for less.
var offers = []offer{{"worldwide", 5, "900.00"}, {"worldwide", 2, "450.00"}, {"Europe", 1, "180.00"}}

// license proposes a licence for the trailer's music, and a smaller one each time that it is sent back.
func (s Studio) license(ctx context.Context, e episode) error {
	var review client.Review
	for i, terms := range offers {
		request := terms.request(e)
		request.Key = fmt.Sprintf("%s/music/%d", e.run(), i+1)
		request.Revisable = i < len(offers)-1
		request.Supersedes = review.ID
		var err error
		review, err = s.Release.Ask(ctx, request)
		if err != nil {
			return err
		}
		if !review.SentBack() {
			break
		}
		s.Say("%s sent the licence back (%q), so I will propose a smaller one", review.Decision.By, review.Decision.Note)
	}
	_, err := s.act(ctx, review,
		"The licence is signed, and the trailer is being scored.", "The trailer goes on without this track.")
	return err
}

func (o offer) request(e episode) client.ReviewRequest {
	track := []string{"Night Ferry", "Low Tide", "Harbour Lights"}[int(e-firstEpisode)%3]
	return client.ReviewRequest{
		RunID:   e.run(),
		Title:   fmt.Sprintf("License “%s” for the trailer of episode %d", track, e),
		Summary: "The licence is **not refunded** if the trailer is dropped.",
		Action: &client.Action{
			Name: "music.license",
			Args: map[string]any{"track": track, "territory": o.territory, "years": o.years},
		},
		Category:        "rights",
		Irreversibility: client.Irreversible,
		Timeout:         client.Duration(5 * time.Hour),
		Blocks:          4,
		BudgetRisk:      o.price,
	}
}
