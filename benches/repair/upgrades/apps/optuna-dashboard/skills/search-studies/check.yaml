goal: List the studies whose names contain a word
site: "{{ env.SITE_URL }}"
inputs:
  word: churn
expect:
  - output: studies
    matches: '^[a-z]+-[a-z]+$'
  - absent: demand-forest
cases:
  - inputs: {word: price}
    expect:
      - output: studies
        contains: price-boosting
