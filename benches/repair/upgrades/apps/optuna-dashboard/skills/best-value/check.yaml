goal: Read the best value of a study
site: "{{ env.SITE_URL }}"
inputs:
  study: churn-forest
expect:
  - see: "{{ study }}"
  - output: best
    matches: '^\d+\.\d+$'
cases:
  - inputs: {study: price-forest}
    expect:
      - output: best
        equals: "11.5"
