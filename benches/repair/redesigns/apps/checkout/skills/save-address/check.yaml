goal: Save a business address
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  nickname: "Check {{ run.id }}"
  street: 8 Quay Road
  city: Camden
expect:
  - see: "{{ nickname }}"
  - output: location
    equals: "{{ street }}, {{ city }}"
cases:
  - inputs: {street: 31 Foundry Street, city: Lowell}
