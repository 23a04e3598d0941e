goal: Change the description of a calendar
site: "{{ env.SITE_URL }}"
secrets: [RADICALE_PASSWORD]
inputs:
  calendar: On call
  description: Reviewed {{ run.id }}
expect:
  - see: "{{ description }}"
  - see: Suppliers
