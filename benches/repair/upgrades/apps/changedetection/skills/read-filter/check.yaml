goal: Find which part of its page a watch compares
site: "{{ env.SITE_URL }}"
inputs:
  watch: Kettle price
expect:
  - url: /edit/
  - output: filter
    matches: '^[#.\w]+$'
cases:
  - inputs: {watch: Privacy policy}
    expect:
      - output: filter
        equals: article
