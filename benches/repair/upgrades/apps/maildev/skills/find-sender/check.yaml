goal: Find the sender of an email in its headers
site: "{{ env.SITE_URL }}"
inputs:
  subject: Invoice for March
expect:
  - see: content-type
  - output: sender
    matches: '^\w+@shop\.example$'
cases:
  - inputs: {subject: Spring newsletter}
    expect:
      - output: sender
        equals: news@shop.example
