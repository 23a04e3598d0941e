a token that a route reads is hidden in what is kept:
  pages: &oauth
    /token: '{"access_token": "qm7{{ "Lx2" }}Vd9Rt4Bw8", "scope": "read"}'
    /me: '{"name": "Ada", "seen": "{{ t }}"}'
  route: &exchange |
    - {request: /token, read: {access: /access_token}}
    - {request: "/me?t={{ access }}", read: {name: /name, seen: /seen}}
  check: "expect: [{output: name}]"
  gives: {outputs: {access: "[secret]", name: Ada, seen: "[secret]"}}
  requests: [t=qm7Lx2Vd9Rt4Bw8]
  unstored: &token [qm7Lx2Vd9Rt4Bw8]

and after a failure:
  pages: *oauth
  route: *exchange
  check: "expect: [{output: seen, equals: Bob}]"
  gives: {cause: wrong_result}
  unstored: *token

the caller of run gets it, and nothing keeps it:
  pages: *oauth
  route: *exchange
  check: "expect: [{output: name, equals: Bob}]"
  command: run job
  gives: {cause: wrong_result, /outputs/access: qm7Lx2Vd9Rt4Bw8}
  unstored: *token

a token that only the page received is hidden where the page shows it:
  pages:
    /: <p id=shown></p><script>fetch('/token').then((reply) => reply.json()).then((it) => shown.append(it.access_token))</script>
    /token: '{"access_token": "qm7Lx2Vd9Rt4Bw8"}'
  route: |
    - open: /
  check: "step_timeout: 1s\nexpect: [{see: Welcome}]"
  gives: {cause: wrong_result}
  keeps: [page.txt]
  unstored: *token

keys and card numbers on a page are hidden:
  pages:
    /: <p>Card 4242 4242 4242 4242<p>AKIA{{ "IOSFODNN7" }}EXAMPLE<script>console.error('card 4242424242424242')</script>
  route: |
    - open: /
  check: "step_timeout: 1s\nexpect: [{see: Welcome}]"
  gives: {cause: wrong_result}
  keeps: [page.txt]
  unstored: [4242 4242, "42424242", IOSFODNN7EXAMPLE]

a secret is hidden as a key in JSON:
  pages: {/: '{"by_key": {"{{ key }}": 3}}'}
  route: |
    - {request: "/?key={{ secret.WORD }}", read: {all: /by_key}}
  check: "secrets: [WORD]\nexpect: [{output: all}]"
  gives: {outputs: {all: {"[secret]": 3}}}

a console error is kept up to a limit:
  pages: {/: "<p>Shop<script>console.error('x'.repeat(5e6) + 'the-' + 'end')</script>"}
  route: |
    - open: /
  check: "step_timeout: 5s\nexpect: [{see: Welcome}]"
  gives: {cause: wrong_result}
  unstored: [the-end]

a key is known by the label beside it, or by the heading of its column:
  pages:
    /: |
      <dl><dt>API key<dd>Pq72Lm9Xw4Rt8Bn3Vc6Z</dl><label>Access token <input value=Ll72Lm9Xw4Rt8Bn3Vc6Z></label>
      <table><tr><th>Name<th>Token<tr><td>Ada<td>Tt72Lm9Xw4Rt8Bn3Vc6Z</table>
  route: |
    - open: /
  check: "step_timeout: 1s\nexpect: [{see: Welcome}]"
  gives: {cause: wrong_result}
  keeps: [page.txt]
  unstored: [Pq72Lm9X, Ll72Lm9X, Tt72Lm9X]

a token is hidden on a later page than the one that received it:
  pages:
    /: <script>sessionStorage.t = 'Zx81Qm4L' + 'r7Tb2Vn9Kc3H'; location = '/home#access_token=wy5Nb8' + 'Hk2Jd7'</script>
    /home: <p id=shown></p><script>shown.append(sessionStorage.t, ' ', location.hash.split('=')[1])</script>
  route: |
    - open: /
  check: "step_timeout: 1s\nexpect: [{see: Welcome}]"
  gives: {cause: wrong_result}
  keeps: [page.txt]
  unstored: [Zx81Qm4Lr7, wy5Nb8Hk2Jd7]

a token is known in a reply's header and in a form:
  pages:
    /token: {body: access_token=qm7Lx2Vd9Rt4Bw8&scope=read, headers: {x-auth-token: wy5Nb8Hk2Jd7}}
    /me: '{"link": "/files/qm7Lx2Vd9Rt4Bw8/wy5Nb8Hk2Jd7", "token": "USDC"}'
  route: |
    - request: /token
    - {request: /me, read: {link: /link, token: /token}}
  check: "expect: [{output: link}]"
  gives: {outputs: {link: "/files/[secret]/[secret]", token: USDC}}

a card number that is split over fields is hidden:
  pages:
    /: <input value=5105> - <input value=1051> - <input value=0510> - <input value=5100>
  route: |
    - open: /
  check: "step_timeout: 1s\nexpect: [{see: Welcome}]"
  gives: {cause: wrong_result}
  keeps: [page.txt]
  unstored: ['value="5105"', 'value="1051"', 'value="0510"', 'value="5100"']

an order number that looks like a card number is kept:
  pages: {/: '{"number": "4242424242424242"}'}
  route: |
    - {request: /, read: {order_number: /number, paid_with: /number}}
  check: "expect: [{output: order_number}]"
  gives: {outputs: {order_number: "4242424242424242", paid_with: "[secret]"}}
