goal: Find the disk space and the seats that a project uses
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  project: Atlas
expect:
  - output: storage
    min: 0
  - output: seats
    matches: '^\d+$'
cases:
  - inputs: {project: Beacon}
    expect:
      - output: seats
        equals: "5"
