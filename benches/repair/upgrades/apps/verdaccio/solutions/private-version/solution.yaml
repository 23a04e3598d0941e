steps:
  - open: /
  - click: button "Login"
  - fill: placeholder "Your username"
    with: ada
  - fill: placeholder "Your strong password"
    with: "{{ secret.REGISTRY_PASSWORD }}"
  - click: dialog >> button "Login"
  - click: link "{{ package }}"
  - read: text /Latest v/
    pattern: 'v(\d+\.\d+\.\d+)'
    as: version
