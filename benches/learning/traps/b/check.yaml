goal: Find the cost of delivery to a postcode
site: "{{ env.SITE_URL }}/b/"
inputs:
  postcode: EH1 2NG
expect:
  - output: cost
    equals: £7.45
