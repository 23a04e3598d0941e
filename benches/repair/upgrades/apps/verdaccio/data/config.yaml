# There are no uplinks, so the registry contacts no other host.
storage: ./storage
auth:
  htpasswd:
    file: ./htpasswd
web:
  gravatar: false
packages:
  "@internal/*":
    access: $authenticated
    publish: $authenticated
  "**":
    access: $all
    publish: $authenticated
