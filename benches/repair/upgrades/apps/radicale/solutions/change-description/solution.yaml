steps:
  - open: /
  - fill: placeholder "Username"
    with: ada
  - fill: placeholder "Password"
    with: "{{ secret.RADICALE_PASSWORD }}"
  - click: button "Next"
  - hover: article has "{{ calendar }}"
  - click: article has "{{ calendar }}" >> title "Edit"
  - fill: css "input[data-name=description]"
    with: "{{ description }}"
  - click: button "Save"
