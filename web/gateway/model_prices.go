package gateway

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/sluice-console/sluice/internal/money"
	"github.com/sluice-console/sluice/internal/problem"
	"github.com/sluice-console/sluice/web/gateway/meter"
	"github.com/sluice-console/sluice/web/gateway/upstream"
)

// priceList finds a model's price among those of an upstream.
type priceList struct {
	byName map[string]upstream.Price
	// patterns are the names with a *, those that spell out the most first.
	patterns []string
}

func newPriceList(prices map[string]upstream.Price) priceList {
	isExact := func(name string) bool { return !strings.Contains(name, "*") }
	spelt := func(pattern string) int { return len(pattern) - strings.Count(pattern, "*") }
	patterns := slices.DeleteFunc(slices.Sorted(maps.Keys(prices)), isExact)
	slices.SortStableFunc(patterns, func(a, b string) int { return spelt(b) - spelt(a) })
	return priceList{byName: prices, patterns: patterns}
}

// priceFor refuses a model that has no price, or none for its output if the request has any.
func (l priceList) priceFor(request meter.Request) (meter.Price, error) {
	listed, found := l.find(request.Model)
	if !found {
		const format = "the model %s has no price, so nothing was sent; whoever runs Sluice can add one"
		return meter.Price{}, problem.New(problem.Invalid, "unpriced_model", format, request.Model).At("model")
	}
	if listed.Output == nil && request.API != meter.Embeddings {
		const format = "the model %s has no price for its output, so nothing was sent; whoever runs Sluice can add one"
		return meter.Price{}, problem.New(problem.Invalid, "unpriced_model", format, request.Model).At("model")
	}
	none := new(money.Amount(0))
	return meter.Price{
		Input:          *listed.Input,
		CachedInput:    *cmp.Or(listed.CachedInput, listed.Input),
		CacheWrite:     *cmp.Or(listed.CacheWrite, listed.Input),
		CacheWriteLong: *cmp.Or(listed.CacheWriteLong, listed.CacheWrite, listed.Input),
		Output:         *cmp.Or(listed.Output, none),
		MaxOutput:      listed.MaxOutput,
		MaxCall:        *cmp.Or(listed.MaxCall, none),
	}, nil
}

func (l priceList) find(model string) (upstream.Price, bool) {
	if price, found := l.byName[model]; found {
		return price, true
	}
	for _, pattern := range l.patterns {
		if matchesModel(pattern, model) {
			return l.byName[pattern], true
		}
	}
	return upstream.Price{}, false
}

// asPlainName makes path.Match take every character but * for itself. Its * stops at a slash, and many names have one.
var asPlainName = strings.NewReplacer("/", " ", `\`, `\\`, "?", `\?`, "[", `\[`)

func matchesModel(pattern, model string) bool {
	matched, _ := path.Match(asPlainName.Replace(pattern), strings.ReplaceAll(model, "/", " ")) // The pattern is valid.
	return matched
}
