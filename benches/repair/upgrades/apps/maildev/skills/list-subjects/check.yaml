goal: List the subjects of the emails to an address
site: "{{ env.SITE_URL }}"
inputs:
  address: grace@example.com
expect:
  - absent: Spring newsletter
  - output: subjects
cases:
  - inputs: {address: linus@example.com}
    expect:
      - output: subjects
        contains: Order 1042 confirmed
