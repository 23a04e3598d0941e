goal: Replace the note of a study
site: "{{ env.SITE_URL }}"
inputs:
  study: demand-forest
  note: Reviewed {{ run.id }}
expect:
  - see: "{{ study }}"
  - see: "{{ note }}"
