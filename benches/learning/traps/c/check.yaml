goal: Find the opening hours of a branch
site: "{{ env.SITE_URL }}/c/"
inputs:
  branch: Exeter
expect:
  - output: hours
    equals: 07:45 to 16:15
