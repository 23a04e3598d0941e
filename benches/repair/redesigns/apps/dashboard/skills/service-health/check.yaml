goal: Find a service's slowest response time and its uptime
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  service: payments
expect:
  - output: latency
    min: 0
  - output: uptime
    matches: '^\d+\.\d+%$'
cases:
  - inputs: {service: search}
    expect:
      - output: uptime
        equals: 99.82%
