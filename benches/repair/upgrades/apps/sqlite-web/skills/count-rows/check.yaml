goal: Find how many rows a table has
site: "{{ env.SITE_URL }}"
secrets: [DATABASE_PASSWORD]
inputs:
  table: customers
expect:
  - output: rows
    min: 1
cases:
  - inputs: {table: orders}
    expect:
      - output: rows
        equals: "9"
