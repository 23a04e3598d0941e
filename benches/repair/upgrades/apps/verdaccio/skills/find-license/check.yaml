goal: Find the license of a package
site: "{{ env.SITE_URL }}"
inputs:
  package: date-tools
expect:
  - url: /detail/{{ package }}
  - output: license
    matches: '^[A-Z][\w.-]+$'
cases:
  - inputs: {package: log-lines}
    expect:
      - output: license
        equals: BSD-3-Clause
