goal: Read the first paragraph of a package's README
site: "{{ env.SITE_URL }}"
inputs:
  package: text-pad
expect:
  - url: /detail/{{ package }}
  - output: summary
    matches: '^[A-Z].+\.$'
cases:
  - inputs: {package: color-names}
    expect:
      - output: summary
        equals: Names for common colors.
