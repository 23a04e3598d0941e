steps:
  - open: /projects
  - click: row holds "{{ project }}" >> link "Configure"
  - click: tab "Notifications"
  - select: combobox "Email digest"
    with: "{{ digest }}"
  - check: checkbox "Notify me of mentions"
  - click: button "Save changes"
  - read: testid "saved-digest"
    as: saved
cleanup:
  - click: button "Restore defaults"
