goal: Delete a calendar
site: "{{ env.SITE_URL }}"
secrets: [RADICALE_PASSWORD]
inputs:
  calendar: Family
expect:
  - see: Delete collection
  - see: "{{ calendar }}"
