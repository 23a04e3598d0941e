steps:
  - open: /
  - fill: placeholder "Search..."
    with: sign-in code
  - click: link has "code for {{ person }}"
  - read: css ".panel-html" >> css "b"
    as: code
