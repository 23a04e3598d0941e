steps:
  - open: /
  - click: link "{{ study }}"
  - fill: textbox /^Description about the study/
    with: "{{ note }}"
  - click: button "Save"
  - go: reload
