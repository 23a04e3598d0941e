steps:
  - open: /
  - fill: combobox "Search Packages"
    with: "{{ package }}"
  - click: option has "{{ package }}"
  - read: text /Latest v/
    pattern: 'v(\d+\.\d+\.\d+)'
    as: version
