steps:
  - open: /
  - fill: placeholder "Username"
    with: ada
  - fill: placeholder "Password"
    with: "{{ secret.RADICALE_PASSWORD }}"
  - click: button "Next"
  - click: css "[data-name=new]"
  - fill: css "input[data-name=displayname]"
    with: "{{ title }}"
  - fill: css "input[data-name=description]"
    with: "{{ description }}"
  - select: combobox
    with: Calendar
  - click: button "Create"
cleanup:
  - hover: article has "{{ run.id }}"
  - click: article has "{{ run.id }}" >> title "Delete"
  - fill: textbox
    with: DELETE
  - click: button "Delete"
