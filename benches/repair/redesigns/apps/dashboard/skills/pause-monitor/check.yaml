goal: Pause a monitor
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  monitor: payments
expect:
  - output: state
    equals: Paused
cases:
  - inputs: {monitor: search}
