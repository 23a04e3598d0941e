# `fill` acts as a person does, and checks that the value took.

a value that loses its decimal comma is not sent:
  pages:
    /: &amount <form method=post action=/paid><input name=sum aria-label=Sum oninput="value = value.replace(/[^\d.]/g, '')"><button>Transfer</button></form>
    /paid: <p>Paid {{ sum }}
  route: |
    - open: /
    - {fill: textbox "Sum", with: "7,25"}
    - click: button "Transfer"
  check: &paid "step_timeout: 1s\nexpect: [{see: Paid}]"
  gives: {cause: drift, step: 2}
  says: ['holds "725"']
  never: [^POST]

a value that is cut short is not sent:
  pages: {/: <form method=post action=/paid><input name=sum aria-label=Reference maxlength=5><button>Transfer</button></form>}
  route: |
    - open: /
    - {fill: textbox "Reference", with: INV-20931}
    - click: button "Transfer"
  check: *paid
  gives: {cause: drift, step: 2}
  never: [^POST]

a mask may format the value:
  pages:
    /: <input aria-label=Sort oninput="value = value.replace(/\D/g, '').replace(/(\d\d)(?=\d)/g, '$1-')">
  route: |
    - open: /
    - {fill: textbox "Sort", with: "204513"}
    - {read: textbox "Sort", as: code}
  check: "expect: [{output: code, equals: 20-45-13}]"

key and change events fire:
  pages:
    /: <input aria-label=Town onkeyup="keys.textContent = 'Keyed ' + value" onchange="changes.append('Changed ' + value + ';')"><p id=keys></p><p id=changes>
  route: |
    - open: /
    - {fill: textbox "Town", with: Leeds}
    - wait: text "Keyed Leeds"
    - {read: css "#changes", pattern: "(.+)", as: changes}
  check: "step_timeout: 3s\nexpect: [{output: changes, equals: Changed Leeds;}]"

a row of boxes takes one character each:
  pages:
    /: |
      <form action=/done oninput="event.target.nextElementSibling.focus()"><input name=a maxlength=1 aria-label=First><input name=b maxlength=1><input name=c maxlength=1><input name=d maxlength=1><button>Verify</button></form>
    /done: <p>Code {{ a }}{{ b }}{{ c }}{{ d }}
  route: |
    - open: /
    - {fill: textbox "First", with: "9047"}
    - click: button "Verify"
  check: "expect: [{see: Code 9047}]"

a slider that takes only the mouse is set by value:
  pages:
    /: |
      <div id=track style="position: relative; width: 400px; height: 20px; background: #ccc">
      <div id=knob role=slider aria-label=Volume aria-valuemin=0 aria-valuemax=20 aria-valuenow=0 style="position: absolute; margin-left: -10px; width: 20px; height: 20px; background: #333"></div></div><p id=said></p>
      <script>
        knob.onmousedown = () => onmousemove = (event) => {
          const value = Math.round((event.clientX - track.offsetLeft) / 20);
          knob.ariaValueNow = value; knob.style.left = value * 20 + "px"; said.textContent = "Volume is " + value;
        };
        onmouseup = () => onmousemove = null;
      </script>
  route: |
    - open: /
    - {fill: slider "Volume", with: "13"}
  check: "expect: [{see: Volume is 13}]"

text that was entered before the page hydrated is entered again:
  pages:
    /: |
      <div id=app><form action=/done><input name=town aria-label=Town><button disabled>Go</button></form></div><script src=/app.js async></script>
    /app.js:
      delay_ms: 1200
      headers: {content-type: text/javascript}
      body: app.innerHTML = app.innerHTML.replace("disabled", "")
    /done: <p>Going to {{ town }}.
  route: |
    - open: /
    - {fill: textbox "Town", with: Leeds}
    - click: button "Go"
  check: "expect: [{see: Going to Leeds.}]"

a number that is changed when its field is left is not sent:
  pages:
    /: <form method=post action=/paid><input name=sum aria-label=Sum onblur="value = Math.min(value, 10)"><button>Transfer</button></form>
  route: &transfer |
    - open: /
    - {fill: textbox "Sum", with: "2500"}
    - click: button "Transfer"
  check: *paid
  gives: {cause: drift, step: 3}
  says: ['given "2500" holds "10"']
  never: [^POST]

a number that is changed when Enter is pressed is not sent:
  pages:
    /: <form method=post action=/paid><input name=sum aria-label=Sum onchange="value = parseInt(value)"><button>Transfer</button></form>
  route: |
    - open: /
    - {fill: textbox "Sum", with: "7.25"}
    - press: Enter
  check: *paid
  gives: {cause: drift, step: 3}
  never: [^POST]

a number may be formatted when its field is left:
  pages:
    /: <form method=post action=/paid><input name=sum aria-label=Sum onblur="value = '$2,500.00'"><button>Transfer</button></form>
    /paid: <p>Paid {{ sum }}
  route: *transfer
  check: *paid
  once: [^POST]

an ending that a field suggests is not sent by a button:
  pages:
    /: &suggesting <form method=post action=/paid><input name=sum aria-label=Payee oninput="value = 'Annabel Ltd'; setSelectionRange(3, 11)"><button>Transfer</button></form>
  route: |
    - open: /
    - {fill: textbox "Payee", with: Ann}
    - click: button "Transfer"
  check: *paid
  gives: {cause: drift, step: 3}
  says: [Annabel Ltd]
  never: [^POST]

Enter accepts an ending that a field suggests:
  pages: {/: *suggesting, /paid: "<p>Paid {{ sum }}"}
  route: |
    - open: /
    - {fill: textbox "Payee", with: Ann}
    - press: Enter
  check: "expect: [{see: Paid Annabel Ltd}]"

a field that is emptied when it is left is not sent:
  pages:
    /: <form method=post action=/paid><input name=sum aria-label=Sum onblur="value = ''"><button>Transfer</button></form>
  route: *transfer
  check: *paid
  gives: {cause: drift, step: 3}
  says: [has been emptied]
  never: [^POST]

a search box may empty itself when a result is chosen:
  pages:
    /: <input aria-label=Search onblur="value = ''"><ul><li>Ferns <button onclick="this.after('Added')">Add</button></ul>
  route: |
    - open: /
    - {fill: textbox "Search", with: fern}
    - click: button "Add"
  check: "expect: [{see: Added}]"
