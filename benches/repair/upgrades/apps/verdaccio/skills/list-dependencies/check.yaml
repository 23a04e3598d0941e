goal: List the names of the packages that a package depends on
site: "{{ env.SITE_URL }}"
inputs:
  package: date-tools
expect:
  - url: /detail/{{ package }}
  - output: dependencies
cases:
  - inputs: {package: date-tools}
    expect:
      - output: dependencies
        contains: text-pad
  - inputs: {package: log-lines}
    expect:
      - output: dependencies
        contains: date-tools
