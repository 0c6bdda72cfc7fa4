package main

var _ = onPage("api", func(r *manualReader) {
	r.asAgent()
	r.run("/reviews").prints(`"state":"pending"`)
	r.run("/events").prints("review.opened", `"next":`)
})
