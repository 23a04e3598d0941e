goal: Create a study that maximizes its objective
site: "{{ env.SITE_URL }}"
inputs:
  study: check-{{ run.id }}
expect:
  - see: "{{ study }}"
  - absent: Study name
