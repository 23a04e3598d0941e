goal: Search for a package and read its latest version
site: "{{ env.SITE_URL }}"
inputs:
  package: date-tools
expect:
  - see: "{{ package }}"
  - output: version
    matches: '^\d+\.\d+\.\d+$'
cases:
  - inputs: {package: text-pad}
    expect:
      - output: version
        equals: 2.0.3
