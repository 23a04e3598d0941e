goal: Find the price and the weight of a product
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  product: Kettle
expect:
  - see: "{{ product }}"
  - output: price
    matches: '^\$\d+\.\d\d$'
  - output: weight
    min: 0
cases:
  - inputs: {product: Trowel}
    expect:
      - output: price
        equals: $9.75
