goal: List the titles of the watches with a tag
site: "{{ env.SITE_URL }}"
inputs:
  tag: prices
expect:
  - output: titles
  - absent: Open positions
cases:
  - inputs: {tag: legal}
    expect:
      - output: titles
        contains: Privacy policy
