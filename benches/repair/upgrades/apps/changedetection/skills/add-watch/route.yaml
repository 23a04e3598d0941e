steps:
  - open: /
  - fill: placeholder "https://..."
    with: "{{ origin }}/pages/{{ page }}"
  - fill: placeholder "watch group"
    with: "{{ tag }}"
  - click: button "Watch"
cleanup:
  - click: row has "{{ run.id }}" >> link "Edit"
  - click: link "Delete"
    dialog: accept
