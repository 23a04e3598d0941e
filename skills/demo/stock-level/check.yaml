goal: Report how many of a product are in stock
site: "{{ env.DEMO_SHOP_URL }}"
inputs:
  product: Kettle
expect:
  - output: units
    min: 1
