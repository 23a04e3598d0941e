steps:
  - open: /
  - click: link has "{{ study }}"
  - click: link "Trials (List)"
  - click: button /^Trial {{ trial }} /
  - wait: heading /^Trial {{ trial }} /
  - read: xpath "//p[.='Value']/following-sibling::*"
    as: value
