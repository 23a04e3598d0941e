steps:
  - open: /
  - fill: placeholder "Username"
    with: ada
  - fill: placeholder "Password"
    with: "{{ secret.RADICALE_PASSWORD }}"
  - click: button "Next"
  - click: article has "{{ calendar }}" >> link "Delete"
  - click: button "Yes"
    irreversible: true
