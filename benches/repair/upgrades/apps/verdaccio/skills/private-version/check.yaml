goal: Sign in and read the latest version of a private package
site: "{{ env.SITE_URL }}"
secrets: [REGISTRY_PASSWORD]
inputs:
  package: "@internal/billing"
expect:
  - see: "{{ package }}"
  - output: version
    matches: '^\d+\.\d+\.\d+$'
cases:
  - inputs: {package: "@internal/payroll"}
    expect:
      - output: version
        equals: 2.8.0
