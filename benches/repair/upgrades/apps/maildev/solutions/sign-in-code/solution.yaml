steps:
  - open: /
  - fill: placeholder "Search emails..."
    with: sign-in code
  - click: button has "code for {{ person }}"
  - wait: heading has "code for {{ person }}"
  - read: title "Email HTML content" >> css "b"
    as: code
