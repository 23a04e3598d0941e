goal: Find a region's net revenue in the last 30 days
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  region: South
expect:
  - output: revenue
    matches: '^\$[\d,]+\.\d\d$'
cases:
  - inputs: {region: East}
    expect:
      - output: revenue
        equals: $99,960.00
