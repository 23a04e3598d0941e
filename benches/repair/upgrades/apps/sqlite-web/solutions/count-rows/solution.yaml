steps:
  - open: /
  - fill: label "Password"
    with: "{{ secret.DATABASE_PASSWORD }}"
  - click: button "Login"
  - click: link "{{ table }}"
  - click: link "Content"
  - read: text /rows, showing/
    pattern: '(\d+) rows'
    as: rows
