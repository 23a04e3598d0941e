steps:
  - open: /
  - fill: placeholder "Username"
    with: ada
  - fill: placeholder "Password"
    with: "{{ secret.RADICALE_PASSWORD }}"
  - click: button "Next"
  - hover: article has "{{ calendar }}"
  - click: article has "{{ calendar }}" >> title "Delete"
  - fill: textbox
    with: DELETE
  - click: button "Delete"
    irreversible: true
