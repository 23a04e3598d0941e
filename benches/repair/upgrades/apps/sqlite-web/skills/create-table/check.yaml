goal: Create an empty table
site: "{{ env.SITE_URL }}"
secrets: [DATABASE_PASSWORD]
inputs:
  table: check_{{ run.id }}
expect:
  - url: /{{ table }}/
  - see: "{{ table }}"
