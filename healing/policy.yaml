# How skills are repaired, and where repairs go. With no `github`, a repair is a patch in .skillkeeper/proposals/.
#
# github:
#   repo: owner/name
#   token: "{{ secret.GITHUB_TOKEN }}"
#   reviewers: [name]

budget:
  time: 10m         # for one repair, with its proof
