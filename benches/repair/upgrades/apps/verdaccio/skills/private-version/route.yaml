steps:
  - open: /
  - click: button "Login"
  - fill: placeholder "Type your username"
    with: ada
  - fill: placeholder "Type your password"
    with: "{{ secret.REGISTRY_PASSWORD }}"
  - press: Enter
  - read: heading has "{{ package }}"
    pattern: 'v(\d+\.\d+\.\d+)'
    as: version
