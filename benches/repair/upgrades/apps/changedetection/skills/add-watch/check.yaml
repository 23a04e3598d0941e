goal: Start watching a page, under a tag
site: "{{ env.SITE_URL }}"
inputs:
  origin: "{{ env.SITE_URL }}"
  page: check-{{ run.id }}
  tag: prices
expect:
  - see: Watch added
  - see: /pages/{{ page }}
