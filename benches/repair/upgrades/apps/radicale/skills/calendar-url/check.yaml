goal: Find the URL to subscribe to a calendar
site: "{{ env.SITE_URL }}"
secrets: [RADICALE_PASSWORD]
inputs:
  calendar: Work
expect:
  - output: url
    matches: '^http://.+/ada/[\w-]+/$'
cases:
  - inputs: {calendar: Family}
    expect:
      - output: url
        contains: /ada/c-102/
