package main

import (
	"fmt"
	"net/http"
)

var _ = onPage("gate", func(r *manualReader) {
	r.api().Post("/api/v1/budgets", `{"name": "payments", "ceiling": 500}`).Want(http.StatusCreated)
	r.asAgent()
	r.run("inv-1042/pay").prints(`"state":"succeeded"`)
	r.api().Get("/api/v1/budgets/payments").Want(http.StatusOK, `"spent":"250.00"`)
	r.run("/checks").prints(`"verdict":"none"`)
	r.asAdmin()
	r.run("/halts")
	r.api().Get("/api/v1/halts").Want(http.StatusOK).Lacks("The bank is down")
})

var _ = onPage("gateway", func(r *manualReader) {
	r.standIn("https://api.bank.example", func(w http.ResponseWriter, request *http.Request) {
		if request.Header.Get("Authorization") != "Bearer your-bank-key" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		fmt.Fprint(w, `{"id": "re_1"}`)
	})
	r.save("POST /v1/refunds", "upstreams.yaml")
	r.asAgent()
	wait := r.start("charge=ch_1")
	r.approve()
	wait().prints("re_1")
})

var _ = onPage("incidents", func(r *manualReader) {
	r.run("VendorTimeout").prints(`"accepted":1`)
	r.run("service=billing").prints("VendorTimeout")
})
