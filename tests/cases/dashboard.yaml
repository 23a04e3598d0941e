# Routes, in order. They share a session, and take turns at a wide screen and a narrow one.

the way in: |
  - open: /catalogue
  - {fill: label "Token", with: a guess}
  - click: button "Sign in"
  - wait: alert has "not right"

signing in leads to the page that was asked for: |
  - open: /catalogue
  - {fill: label "Token", with: "{{ secret.TOKEN }}"}
  - press: Enter
  - wait: heading "Workflow"
  - wait: article has "<script>document.body.remove()</script>"

the overview puts the failure first, and filters: |
  - open: /
  - wait: heading "1 skill needs you"
  - wait: article has "the site changed" has "A repair is ready"
  - wait: rowheader has "Hold a <b>room</b>" has "job"
  - {fill: searchbox, with: desk}
  - {wait: rowheader has "job", until: gone}
  - {select: combobox "State", with: Down}
  - click: link "Show them all"
  - wait: row has "desk/learned" has "Draft"

the overview on a phone: |
  - open: /
  - wait: link "See the patch"

a failure, beside the last good page, with a replay: |
  - open: /
  - click: link "See the failure"
  - wait: group "The failure" has "route.yaml:3"
  - wait: img "The page when it was last good"
  - wait: img "The page where it failed"
  - wait: group "Console errors" has "<img src=x> broke"
  - wait: img "The page after step 1"
  - eval: "Promise.all([...document.images].map((image) => image.decode()))"

a repair, beside its proof: |
  - open: /skills/job
  - click: link "The diff and its proof"
  - wait: group "The diff" has "Hold <i>now"
  - wait: text /passed 3 of 3 trials/

a learning loop, and its turns: |
  - open: /skills/desk/learned
  - click: link "The diff and its proof"
  - wait: 'img /^Score by iteration: \d+, 100$/'
  - wait: text /Nothing was pressed/ nth 1
  - wait: group "What the model saw" nth 2

a pass is stepped through: |
  - open: /skills/job
  - click: row has "Pass" >> link
  - click: button "Next"
  - wait: img "The page after step 2"
  - {wait: img "The page after step 1", until: gone}

run now, pause and heal, and the page keeps up: |
  - open: /skills/job
  - click: button "Pause"
  - wait: definition has "Paused"
  - click: button "Heal"
  - wait: status has "it is paused"
  - click: button "Resume"
  - click: button "Run now"
  - wait: 'status has "The verdict: fail"'
  - wait: row has "Fail" nth 2
  - request: /api/v1/skills/job/pause
    method: POST
  - wait: button "Resume"

a skill on a phone, with its badge: |
  - open: /skills/job
  - eval: "Promise.all([...document.images].map((image) => image.decode()))"

a new skill is asked for: |
  - open: /catalogue
  - {fill: label "Goal", with: Count the rooms}
  - {fill: label "Site", with: "http://127.0.0.1:9/"}
  - click: button "Learn it"
  - wait: listitem has "count-the-rooms"

a second goal that starts alike is another request, and can be dismissed: |
  - open: /catalogue
  - {fill: label "Goal", with: "Count the rooms!"}
  - {fill: label "Site", with: "http://127.0.0.1:9/other"}
  - click: button "Learn it"
  - click: listitem has "count-the-rooms-2" has "Count the rooms!" >> button "Dismiss"
  - {wait: listitem has "count-the-rooms-2", until: gone}
  - wait: listitem has "count-the-rooms" >> button "Try again"

signing out: |
  - open: /
  - click: button "Sign out"
  - wait: heading "Sign in"
