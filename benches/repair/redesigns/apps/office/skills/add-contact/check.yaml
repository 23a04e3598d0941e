goal: Add a contact
site: "{{ env.SITE_URL }}"
step_timeout: 2s
inputs:
  name: "Check {{ run.id }}"
  email: check@example.com
  role: Billing
expect:
  - see: "{{ name }}"
  - output: position
    equals: "{{ role }}"
cases:
  - inputs: {email: second@example.com, role: Owner}
