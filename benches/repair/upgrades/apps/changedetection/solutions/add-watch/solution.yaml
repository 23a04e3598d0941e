steps:
  - open: /
  - fill: placeholder "https://..."
    with: "{{ origin }}/pages/{{ page }}"
  - fill: placeholder "Watch group / tag"
    with: "{{ tag }}"
  - click: button "Watch"
cleanup:
  - click: row has "{{ run.id }}" >> link "Edit"
  - click: link "Delete"
  - click: dialog >> button "Delete"
