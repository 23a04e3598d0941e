goal: Set a project's email digest, and turn on mentions
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  project: Atlas
  digest: Weekly
expect:
  - output: saved
    equals: "{{ digest }}"
cases:
  - inputs: {project: Beacon, digest: Daily}
