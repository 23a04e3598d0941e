goal: Add a webhook for releases
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  title: "Check {{ run.id }}"
  url: https://hooks.example.com/first
expect:
  - see: "{{ title }}"
  - output: endpoint
    equals: "{{ url }}"
cases:
  - inputs: {url: "https://hooks.example.com/second"}
