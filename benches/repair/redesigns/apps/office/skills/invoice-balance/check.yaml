goal: Find what is still owed on an invoice, and how late it is
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  number: "1042"
expect:
  - output: balance
    matches: '^\$[\d,]+\.\d\d$'
  - output: late
    min: 0
cases:
  - inputs: {number: "1057"}
    expect:
      - output: balance
        equals: $112.80
