the nearest element is suggested, with a picture:
  pages: {/: <form method=post action=/hold><button>Hold a seat</button></form>, /hold: <h1>Held</h1>}
  later: {/: <form method=post action=/members><button>Join for a seat</button></form>}
  route: |
    - open: /
    - click: button "Hold a seat"
  check: "step_timeout: 1s\nexpect: [{see: Held}]"
  gives:
    result: not_repaired
    /suggestion/step: 'click: button "Hold a seat"'
    /suggestion/candidates/0/element: button "Join for a seat"
    /suggestion/refusals/unknown_write: 1
  keeps: [candidate-1\.png$]
  never: ['^POST']

the edits that held and the closest text are suggested:
  pages:
    /: <form method=post action=/hold><button>Hold a seat</button></form>
    /hold: <p>Doors open at six<p>Your seat is held<p>No dogs
  later:
    /: <form method=post action=/hold><button>Hold my seat</button></form>
    /hold: <p>Doors open at six<p>We have held the seat<p>No dogs
  route: |
    - open: /
    - click: button "Hold a seat"
  check: "step_timeout: 1s\nexpect: [{see: Your seat is held}]"
  gives:
    result: not_repaired
    /suggestion/edits/0/after: 'click: button "Hold my seat"'
    /suggestion/closest_text: We have held the seat
