- open: /login
- fill: label "Email"
  with: ada@shop.test
- fill: label "Password"
  with: "{{ secret.PASSWORD }}"
- click: button "Sign in"
- fill: searchbox "Search"
  with: kettle
- press: Enter
- click: link "Copper kettle"
- read: css ".price"
  as: price
