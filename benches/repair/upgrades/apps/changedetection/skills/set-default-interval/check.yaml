goal: Set the default hours between checks
site: "{{ env.SITE_URL }}"
inputs:
  hours: "5"
expect:
  - see: Settings updated
