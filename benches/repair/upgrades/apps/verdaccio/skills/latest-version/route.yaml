steps:
  - open: /
  - fill: placeholder "Type to search..."
    with: "{{ package }}"
  - read: heading has "{{ package }}"
    pattern: 'v(\d+\.\d+\.\d+)'
    as: version
