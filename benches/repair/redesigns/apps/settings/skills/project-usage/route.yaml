steps:
  - open: /projects
  - click: row holds "{{ project }}" >> link "Usage"
  - read: definition near "Files (GB)"
    as: storage
  - read: css "#seats-used"
    as: seats
