steps:
  - open: /
  - fill: placeholder "Username"
    with: ada
  - fill: placeholder "Password"
    with: "{{ secret.RADICALE_PASSWORD }}"
  - click: button "Next"
  - click: article has "{{ calendar }}" >> link "Edit"
  - fill: css "input[name=description]"
    with: "{{ description }}"
  - click: button "Save"
