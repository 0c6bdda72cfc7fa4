# The demo's upstreams. One small server on loopback plays both vendors.
upstreams:
  shop:
    kind: http
    url: ${VENDORS_URL}
    headers: {Authorization: "Bearer ${VENDORS_KEY}"}
    wait: 5s # This is short, so that you can watch the client call again.
    routes:
      - {match: "POST /v1/refunds", action: refund.issue}
  model:
    kind: openai
    url: ${VENDORS_URL}/v1
    headers: {Authorization: "Bearer ${VENDORS_KEY}"}
    budget: models
    prices:
      small-model: {input: "10", output: "40", max_output: 1000}
