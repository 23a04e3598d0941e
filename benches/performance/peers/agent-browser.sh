#!/bin/sh
# Runs the flow in agent-browser's `batch`. Its native program is called directly, without its Node launcher.
# The checks share one tab, and only its cookies are cleared between them.
set -eu
cd "$(dirname "$0")"

program=node_modules/agent-browser/bin/agent-browser-linux-$(uname -m | sed 's/x86_64/x64/; s/aarch64/arm64/')
chmod +x "$program"
export AGENT_BROWSER_EXECUTABLE_PATH="$SKILLKEEPER_BROWSER"
export AGENT_BROWSER_SOCKET_DIR="$TMPDIR"
export AGENT_BROWSER_SESSION="checks-$$"
trap '"$program" close >/dev/null' EXIT

# Usage: batch EXPECTED COMMAND...
batch() {
  expected=$1
  shift
  "$program" batch --bail "$@" "cookies clear" >"$TMPDIR/$AGENT_BROWSER_SESSION.out" &&
    grep -qxF "$expected" "$TMPDIR/$AGENT_BROWSER_SESSION.out"
}

# `find` does not wait for its element, so each new page has a `wait`.
shop() {
  batch "\$24.50" \
    "open $SITE/login" \
    "find label Email fill ada@shop.test" \
    "find label Password fill $PASSWORD" \
    "find role button click --name 'Sign in'" \
    "wait --text Welcome" \
    "find role searchbox fill kettle --name Search" \
    "press Enter" \
    "wait --text Results" \
    "find role link click --name 'Copper kettle'" \
    "wait .price" \
    "get text .price" \
    "wait --text 'Copper kettle'"
}

django() {
  batch user-42 \
    "open $SITE/admin/auth/user/" \
    "find label Username: fill ada" \
    "find label Password: fill $PASSWORD" \
    "find role button click --name 'Log in'" \
    "wait --text '61 users'" \
    "fill #searchbar user-4" \
    "press Enter" \
    "wait --text '10 users'" \
    "find role link click --name user-42" \
    "wait '#content > h2'" \
    "get text '#content > h2'" \
    "wait --text 'Change user'"
}

check() {
  if [ "${FLOW:-shop}" = shop ]; then shop; else django; fi
}

# Now and then a `wait` fails because the page navigates under it. That check is run again.
for _ in $(seq "$CHECKS"); do
  check || check || check
done
