# The contract: what must be true when the job is done. A repair never changes this file.
goal: Find the price of a product
site: "{{ env.DEMO_SHOP_URL }}"   # the bundled shop; write your own site's address here
step_timeout: 3s
inputs:
  product: Kettle
expect:
  - see: "{{ product }}"
  - output: price
    matches: '^\$\d+\.\d\d$'
cases:
  - inputs: {product: Teapot}
