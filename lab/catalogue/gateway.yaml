# What the gateway's plans add to the stage. Their worker calls the gateway, which calls the vendor through the
# lab's proxy. So the fault is in the same place for the twin, which calls that proxy itself.
lab:
  services:
    - name: sluice
      ready: ready
      # The upstreams file comes on standard input, since the proxy has no address until the experiment begins.
      command:
        - /bin/sh
        - -c
        - |
          exec "$0" "$@" --upstreams /dev/stdin <<'END'
          upstreams:
            payments:
              kind: http
              url: ${proxy.vendor}
              routes:
                - {match: "POST /runs/{run}/charges", action: invoice.pay}
            studio:
              kind: http
              url: ${proxy.vendor}
              routes:
                - {match: "POST /runs/{run}/renders", action: shot.render}
                - {match: "POST /runs/{run}/publications", action: work.publish}
            model:
              kind: openai
              url: ${proxy.vendor}/v1
              budget: virtual
              prices:
                sample: {input: "1", output: "4", max_output: 1000}
          END
        - ${var.sluice}
        - serve
        - --data
        - ${scratch}/data
        - --listen
        - 127.0.0.1:${port.sluice}
  setup:
    - command: ["${var.sluice}", token, create, plain-client, --role, agent, --data, "${scratch}/data"]
      save_as: key
    - method: PUT
      url: http://127.0.0.1:${port.sluice}/api/v1/policy
      headers: {Authorization: "Bearer ${var.person}"}
      body: |
        rules:
          - name: prices
            when: action.name in ["invoice.pay", "shot.render"]
            cost: "1.0"
            budget: virtual
          - name: routine-work
            when: action.name in ["invoice.pay", "shot.render", "work.publish"]
            auto_approve: true
  worker:
    env:
      SLUICE_TOKEN: ${var.key}
