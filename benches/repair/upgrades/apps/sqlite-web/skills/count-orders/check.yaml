goal: Count the orders with a status, with a query
site: "{{ env.SITE_URL }}"
secrets: [DATABASE_PASSWORD]
inputs:
  status: shipped
expect:
  - see: Results
  - output: total
    matches: '^\d+$'
cases:
  - inputs: {status: cancelled}
    expect:
      - output: total
        equals: "2"
