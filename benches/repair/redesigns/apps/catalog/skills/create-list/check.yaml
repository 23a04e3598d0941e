goal: Create a private wish list
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  name: "Check {{ run.id }}"
  occasion: Birthday
expect:
  - see: "{{ name }}"
  - output: event
    equals: "{{ occasion }}"
cases:
  - inputs: {occasion: Wedding}
