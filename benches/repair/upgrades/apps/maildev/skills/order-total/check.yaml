goal: Read the total in the email that confirms an order
site: "{{ env.SITE_URL }}"
inputs:
  order: "1041"
expect:
  - see: Thank you for your order
  - output: total
    matches: '^\$\d+\.\d\d$'
cases:
  - inputs: {order: "1042"}
    expect:
      - output: total
        equals: $230.00
