goal: Find the lowest price among the products of a category that are in stock
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  category: Kitchen
expect:
  - output: price
    matches: '^\$\d+\.\d\d$'
cases:
  - inputs: {category: Garden}
    expect:
      - output: price
        equals: $9.75
