steps:
  - open: /webhooks
  - fill: label "Description"
    with: "{{ title }}"
  - fill: label "Payload URL"
    with: "{{ url }}"
  - select: combobox "Event"
    with: Releases
  - click: button "Add webhook"
  - click: button "Confirm"
  - read: row holds "{{ title }}" >> css "td:nth-child(3)"
    as: endpoint
cleanup:
  - open: /webhooks
  - click: row has "{{ run.id }}" >> button "Delete"
