goal: Find the cost and the duration of express postage
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  country: Canada
  bags: "3"
expect:
  - output: postage
    matches: '^\$\d+\.\d\d$'
  - output: days
    min: 1
cases:
  - inputs: {country: Ireland, bags: "2"}
    expect:
      - output: postage
        equals: $35.00
