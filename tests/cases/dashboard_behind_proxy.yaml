# Visits as in dashboard.yaml, through an HTTPS proxy. The evidence is only in a bucket.

signing in: |
  - open: /skills/job
  - {fill: label "Token", with: "{{ secret.TOKEN }}"}
  - press: Enter
  - wait: heading "job"

a failure with its pictures: |
  - open: /
  - click: link "See the failure"
  - wait: img "The page when it was last good"
  - wait: img "The page where it failed"
  - eval: "Promise.all([...document.images].map((image) => Object.assign(image, {loading: 'eager'}).decode()))"

a repair with its pictures: |
  - open: /skills/job
  - click: link "The diff and its proof"
  - wait: 'img "The element: before"'
  - wait: 'img "The element: now"'
  - eval: "Promise.all([...document.images].map((image) => image.decode()))"

an action, and signing out: |
  - open: /skills/job
  - click: button "Pause"
  - wait: button "Resume"
  - click: button "Sign out"
  - wait: heading "Sign in"
