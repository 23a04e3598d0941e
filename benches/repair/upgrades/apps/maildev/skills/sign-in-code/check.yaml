goal: Get the sign-in code that was emailed to a person
site: "{{ env.SITE_URL }}"
inputs:
  person: Ada
expect:
  - see: Hello {{ person }}
  - output: code
    matches: '^\d{6}$'
cases:
  - inputs: {person: Grace}
    expect:
      - output: code
        equals: "770264"
