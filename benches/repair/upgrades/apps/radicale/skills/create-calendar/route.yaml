steps:
  - open: /
  - fill: placeholder "Username"
    with: ada
  - fill: placeholder "Password"
    with: "{{ secret.RADICALE_PASSWORD }}"
  - click: button "Next"
  - click: link "Create new addressbook or calendar"
  - fill: css "input[name=displayname]"
    with: "{{ title }}"
  - fill: css "input[name=description]"
    with: "{{ description }}"
  - select: combobox
    with: calendar
  - click: button "Create"
cleanup:
  - click: article has "{{ run.id }}" >> link "Delete"
  - click: button "Yes"
