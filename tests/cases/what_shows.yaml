# A check sees what a person sees, and names the cause that a person would.

transparent text is not seen:
  pages: {/: '<h1>Cart</h1><div style="opacity: 0"><p>Thank you</p></div>'}
  route: &home "- open: /\n"
  check: &thanks "step_timeout: 500ms\nexpect: [{see: Thank you}]"
  gives: {cause: wrong_result}

text that is placed outside the window is not seen:
  pages: {/: '<h1>Cart</h1><p style="position: fixed; top: 0; right: 0; transform: translateX(120%)">Thank you</p>'}
  route: *home
  check: *thanks
  gives: {cause: wrong_result}

a script in a reply is not text:
  pages: {/: '<h1>Cart</h1><script>const message = "Thank you"</script>'}
  route: "- request: /\n"
  check: *thanks
  gives: {cause: wrong_result}

a failed see quotes the closest text:
  pages: {/: <h1>Cart</h1><p>Thanks you!</p><p>Something else}
  route: *home
  check: *thanks
  gives: {cause: wrong_result}
  says: [Thanks you!]

a closed shadow root is seen and used:
  pages:
    /: |
      <div id=host></div><script>host.attachShadow({mode: "closed"}).innerHTML = `<button onclick="this.after('Thank you')">Sign</button>`</script>
  route: |
    - open: /
    - click: button "Sign"
  check: "expect: [{see: Thank you}]"

an error in a closed shadow root is not absent:
  pages:
    /: |
      <h1>Cart</h1><div id=host></div><script>host.attachShadow({mode: "closed"}).innerHTML = "<p>Sold out"</script>
  route: *home
  check: "step_timeout: 500ms\nexpect: [{see: Cart}, {absent: Sold out}]"
  gives: {cause: wrong_result}
  says: [Sold out]

a 401 page passes nothing:
  pages: {/: {status: 401, body: "<p>Thank you for your interest"}}
  route: *home
  check: *thanks
  gives: {cause: login}

an empty download passes nothing:
  pages:
    /: <a href=/export>Export</a>
    /export: {headers: {content-disposition: attachment; filename=a.csv}}
  route: |
    - open: /
    - {download: link "Export", as: sheet}
  check: "expect: [{output: sheet}]"
  gives: {cause: wrong_result}

a PDF that a script opens in a tab is a download:
  pages:
    /: <button onclick="window.open(window.URL.createObjectURL(new Blob(['%PDF-1.4'], {type:'application/pdf'})))">Receipt</button>
  route: |
    - open: /
    - {download: button "Receipt", as: receipt}
  check: "expect: [{output: receipt}]"

a crashed application is not drift:
  pages: {/: <div id=app></div><script>null.render()</script>}
  route: &buy |
    - open: /
    - click: button "Choose"
  check: *thanks
  gives: {cause: site_down}

a script that is answered with a page is not drift:
  pages:
    /: <nav><a href=/>Home</a></nav><h1>Shop</h1><script type=module src=/main-4f2a.js></script>
    /main-4f2a.js: <h1>Shop</h1>
  route: *buy
  check: *thanks
  gives: {cause: site_down}

a maintenance page is not drift:
  pages: {/: <h1>We are down for maintenance</h1><p>Please come back soon.}
  route: *buy
  check: *thanks
  gives: {cause: site_down}

a service worker starts:
  pages:
    /: <script>navigator.serviceWorker.register("/worker.js"); navigator.serviceWorker.ready.then(() => document.body.append("Thank you"))</script><h1>App
    /worker.js: {headers: {content-type: text/javascript}, body: "self.onfetch = () => null"}
  route: *home
  check: "expect: [{see: Thank you}]"

a popup that its opener wrote can be clicked:
  pages:
    /: |
      <button onclick="const popup = window.open('', '', 'width=300,height=200'); popup.document.write('<button onclick=&quot;opener.said.append(`Thank you`); window.close()&quot;>Agree</button>')">Terms</button><p id=said>
  route: |
    - open: /
    - click: button "Terms"
    - click: button "Agree"
  check: "expect: [{see: Thank you}]"

a partner's tab does not take over the route:
  pages:
    /: <button onclick="window.open('{{ other_host }}/offer'); this.after('Thank you')">Choose</button>
    /offer: <h1>An offer
  route: *buy
  check: "expect: [{see: Thank you}, {absent: An offer}]"

a number is read in its page's language:
  pages: {/: <html lang=de><p id=price>2.450 €}
  route: &price |
    - open: /
    - {read: css "#price", as: price}
  check: &dear "step_timeout: 500ms\nexpect: [{output: price, min: 2450, max: 2450}]"

a number with two readings fails:
  pages: {/: <p id=price>2.450 €}
  route: *price
  check: *dear
  gives: {cause: wrong_result}
  says: [ambiguous]

a long number in JSON keeps its digits:
  pages: {/: '{"parcel": 940011189922385678123456}'}
  route: "- {request: /, read: {parcel: /parcel}}\n"
  check: "expect: [{output: parcel, equals: '940011189922385678123456'}]"

a confirmed failure has a trace with no secret:
  pages:
    /: <input aria-label=Word id=word><button onclick="console.error('No stock'); fetch('/stock?word=' + word.value)">Choose</button>
  route: |
    - open: /
    - {fill: textbox "Word", with: "{{ secret.WORD }}"}
    - click: button "Choose"
  check: "secrets: [WORD]\nstep_timeout: 500ms\nexpect: [{see: Thank you}]"
  gives: {cause: wrong_result}
  keeps: [step-001\.png, step-002\.txt, network\.har, console\.txt]

text for screen readers is not seen:
  pages:
    /: &announced '<h1>Cart</h1><p style="position: absolute; width: 1px; height: 1px; overflow: hidden">Thank you</p>'
  route: *home
  check: *thanks
  gives: {cause: wrong_result}

but it is not absent:
  pages: {/: *announced}
  route: *home
  check: "step_timeout: 500ms\nexpect: [{see: Cart}, {absent: Thank you}]"
  gives: {cause: wrong_result}

the label of an icon is seen:
  pages: {/: '<button>♥<span style="position: absolute; width: 1px; height: 1px; overflow: hidden">Thank you</span></button>'}
  route: *home
  check: *thanks

a slide that is out of view is not seen:
  pages:
    /: &slides |
      <div style="width: 300px; overflow: hidden"><ul style="display: flex; width: 600px; padding: 0"><li style="width: 300px">Pay<li style="width: 300px">Thank you</ul></div>
      <button onclick="document.querySelector('ul').style.translate = '-300px'">Onward</button>
  route: *home
  check: *thanks
  gives: {cause: wrong_result}

it is seen once it has moved in, and a list has every slide:
  pages: {/: *slides}
  route: |
    - open: /
    - {read: listitem, all: true, as: slides}
    - click: button "Onward"
  check: *thanks
  gives: {outputs: {slides: [Pay, Thank you]}}
