package main

import "time"

// searchAtScale times the search box and the Runs page. A word that matches nothing is the worst case, since the
// search reads every entry. Its cost does grow, so its target is a time and not a ratio.
func (p pair) searchAtScale(holding string) error {
	if _, err := p.comparePage("Runs page, "+holding, 2, func(int, int) string { return "/runs" }); err != nil {
		return err
	}
	large := p[1]
	c, err := large.dial()
	if err != nil {
		return err
	}
	defer c.Close()
	for _, search := range []struct{ what, text string }{{"a common word", "shot"}, {"a rare word", "shot/absent"}} {
		var took []time.Duration
		for range samples / 10 {
			cost, err := timed(func() error {
				_, err := c.do(large.asBrowser(), "GET", "/search?q="+search.text, "")
				return err
			})
			if err != nil {
				return err
			}
			took = append(took, cost)
		}
		median := percentile(took, 50)
		report("Search for "+search.what+", "+holding, ms(median), "under 100ms", median < 100*time.Millisecond)
	}
	return nil
}
