goal: Order one bag of coffee with express delivery
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  coffee: Ethiopia Guji
  recipient: Ada Check
  street: 8 Quay Road
expect:
  - see: "{{ recipient }}, {{ street }}"
  - output: total
    matches: '^\$\d+\.\d\d$'
cases:
  - inputs: {coffee: Colombia Huila}
    expect:
      - output: total
        equals: $23.00
