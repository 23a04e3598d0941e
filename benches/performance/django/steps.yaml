- open: /admin/auth/user/
- fill: label "Username:"
  with: ada
- fill: label "Password:"
  with: "{{ secret.PASSWORD }}"
- click: button "Log in"
- fill: css "#searchbar"
  with: user-4
- press: Enter
- click: link "user-42"
- read: css "#content > h2"
  as: name
