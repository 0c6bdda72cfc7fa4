package main

var _ = onPage("reviews", func(r *manualReader) {
	r.asAgent()
	r.run("order-4401/refund")
	r.approve()
	r.run("wait=30s").prints(`"approved"`)
})

var _ = onPage("asking", func(r *manualReader) {
	r.asAgent()
	r.run("ep4/cover").prints(`{"cover":"a","posters":250}`)
	r.run("ep4/music/2").prints(`"pending"`)
	r.run("run_tests second").prints(`"approved"`)
	r.run("allowance revoke")
	r.sh("run_tests third | jq .state").prints(`"pending"`)
})

var _ = onPage("backpressure", func(r *manualReader) {
	r.asAgent()
	r.run("inbox-1").prints(`"granted": 5`, `"pending"`)
})
