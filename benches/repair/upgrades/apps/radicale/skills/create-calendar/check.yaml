goal: Create a calendar for events
site: "{{ env.SITE_URL }}"
secrets: [RADICALE_PASSWORD]
inputs:
  title: Check {{ run.id }}
  description: Made by a check
expect:
  - see: "{{ title }}"
  - see: "{{ description }}"
  - see: Running club
