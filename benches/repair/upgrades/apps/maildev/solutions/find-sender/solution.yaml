steps:
  - open: /
  - click: button has "{{ subject }}"
  - click: button "Source"
  - read: 'main >> text /From:/'
    pattern: 'From: (\S+)'
    as: sender
