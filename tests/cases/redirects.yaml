a 302 keeps the method and body of a PUT:
  pages: &moved
    /old: {status: 302, headers: {location: /new}}
    /see: {status: 303, headers: {location: /new}}
    /same: {status: 307, headers: {location: /new}}
    /new: Done
  route: |
    - {request: /old, method: PUT, body: {n: 7}}
  check: &done "expect: [{see: Done}]"
  once: ['^PUT /new.*"n":']

a 302 turns a POST into a GET, without the headers of its body:
  pages: *moved
  route: |
    - {request: /old, method: POST, body: {n: 7}}
  check: *done
  once: [^GET /new]
  never: [^GET /new.*content-type, '^GET /new.*"n"']

a 303 turns a DELETE into a GET:
  pages: *moved
  route: |
    - {request: /see, method: DELETE}
  check: *done
  once: [^GET /new]

a 307 keeps a POST:
  pages: *moved
  route: |
    - {request: /same, method: POST, body: {n: 7}}
  check: *done
  once: ['^POST /new.*"n":']

a status that is no redirect is not followed:
  pages:
    /: {status: 300, headers: {location: /new}, body: Choose}
  route: |
    - request: /
  check: "expect: [{see: Choose}]"
  never: [/new]

a loop ends:
  pages: {/: {status: 302, headers: {location: /}}}
  route: |
    - request: /
  check: *done
  gives: {verdict: fail}
  says: [too many redirects]
