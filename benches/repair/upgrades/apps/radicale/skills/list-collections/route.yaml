steps:
  - open: /
  - fill: placeholder "Username"
    with: ada
  - fill: placeholder "Password"
    with: "{{ secret.RADICALE_PASSWORD }}"
  - click: button "Next"
  - read: article >> css "[name=title]"
    all: true
    as: titles
