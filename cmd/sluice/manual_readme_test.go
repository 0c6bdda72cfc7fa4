package main

var _ = onPage("README", func(r *manualReader) {
	r.empty = true
	r.replace("go install ./cmd/sluice\n", "") // The test binary is on the PATH as sluice already.
	r.run("sluice serve")
	r.bash().await(`/setup/\w+`)
})
