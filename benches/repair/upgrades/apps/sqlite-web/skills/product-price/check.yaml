goal: Look up the price of a product
site: "{{ env.SITE_URL }}"
secrets: [DATABASE_PASSWORD]
inputs:
  product: Kettle
expect:
  - output: price
    matches: '^\d+\.\d+$'
cases:
  - inputs: {product: Bucket}
    expect:
      - output: price
        equals: "4.25"
