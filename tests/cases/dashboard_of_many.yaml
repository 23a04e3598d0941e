# Visits as in dashboard.yaml. The site of six skills is down, and `stock` was repaired twice.

the sign-in page has an address: |
  - open: /sign-in
  - {fill: label "Token", with: "{{ secret.TOKEN }}"}
  - press: Enter
  - wait: heading "7 skills need you"

one card for each cause, which follows the filter: |
  - open: /
  - wait: article has "6 skills on" has "the site is down" has "branch-6"
  - wait: row has "branch-6" has "The site is down" has "since"
  - {fill: searchbox, with: stock}
  - {wait: article has "branch-6", until: gone}
  - wait: article has "stock" has "A repair is ready"

the first repair is replaced, and offers no command: |
  - open: /skills/stock
  - wait: listitem has "Waiting" has "amount"
  - click: listitem has "Replaced" >> link
  - wait: text "A later change has replaced this one."
  - {wait: text /git apply/, until: gone}

a failed run leads to its repair and to the last good run: |
  - open: /
  - click: article has "stock" >> link "See the failure"
  - wait: 'link "The repair: its diff and its proof"'
  - click: link "The last good run, with its outputs"
  - wait: heading "It passed"

heal says why it does nothing, and the message leaves: |
  - open: /skills/branch-1
  - click: button "Heal"
  - wait: status has "the site is down, which no change"
  - {wait: status has "the site is down", until: gone}

a double click pauses, and the skill is paused while down: |
  - open: /skills/branch-1
  - double_click: button "Pause"
  - wait: definition has "Paused while down"
  - open: /
  - wait: row has "branch-1" has "Paused while down"

the focus stays while the list changes: |
  - open: /?state=down
  - eval: document.querySelector('table a[href="/skills/branch-4"]').focus()
  - {request: /api/v1/skills/branch-2/pause, method: POST}
  - {wait: row has "branch-2", until: gone}
  - press: Enter
  - wait: heading "branch-4"

signing out in another tab: |
  - open: /
  - eval: "fetch('/sign-out', {method: 'POST'}).then((response) => response.status)"
  - wait: heading "Sign in"
