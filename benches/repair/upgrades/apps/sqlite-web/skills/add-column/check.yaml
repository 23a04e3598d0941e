goal: Add a text column to a table
site: "{{ env.SITE_URL }}"
secrets: [DATABASE_PASSWORD]
inputs:
  table: customers
  column: check_{{ run.id }}
expect:
  - see: added successfully
  - see: "{{ column }}"
