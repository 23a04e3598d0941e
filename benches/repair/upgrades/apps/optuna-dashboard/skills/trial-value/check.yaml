goal: Read the value of one trial of a study
site: "{{ env.SITE_URL }}"
inputs:
  study: churn-forest
  trial: "2"
expect:
  - see: "{{ study }}"
  - output: value
    matches: '^\d+\.\d+$'
cases:
  - inputs: {study: price-forest, trial: "1"}
    expect:
      - output: value
        equals: "12.25"
