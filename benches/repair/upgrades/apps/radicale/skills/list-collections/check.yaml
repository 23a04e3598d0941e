goal: Sign in and list the calendars and address books
site: "{{ env.SITE_URL }}"
secrets: [RADICALE_PASSWORD]
expect:
  - output: titles
    contains: Work
  - output: titles
    contains: Suppliers
