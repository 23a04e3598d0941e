goal: Put a product in the cart, and read the total
site: "{{ env.DEMO_SHOP_URL }}"
step_timeout: 3s
inputs:
  product: Teapot
  quantity: 2
expect:
  - see: Your cart
  - output: total
    equals: $37.00
