package main

import (
	"context"
	"iter"

	"github.com/sluice-console/sluice/client"
)

// ownFirst lists reviews for whoever holds the client's token. A person gets the pending reviews of their own agents
// first, and then the rest in the usual order.
func ownFirst(ctx context.Context, sluice *client.Client, filter client.ReviewFilter) iter.Seq2[client.Review, error] {
	if filter.Owner != "" || (filter.State != "" && filter.State != client.Pending) {
		return sluice.Reviews(ctx, filter)
	}
	return func(yield func(client.Review, error) bool) {
		me, err := sluice.Me(ctx)
		if err != nil {
			yield(client.Review{}, err)
			return
		}
		lists := []client.ReviewFilter{filter}
		if me.Kind == "person" {
			own := filter
			own.Owner = me.Name
			lists = []client.ReviewFilter{own, filter}
		}
		listed := map[string]bool{}
		for _, list := range lists {
			for review, err := range sluice.Reviews(ctx, list) {
				if listed[review.ID] {
					continue
				}
				listed[review.ID] = true
				if !yield(review, err) || err != nil {
					return
				}
			}
		}
	}
}
