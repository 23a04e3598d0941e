# How skills are repaired, and where repairs go.
#
# With no `model`, repair is by search alone.
# model:
#   provider: anthropic       # or openai (any compatible server), gemini, ollama
#   name: MODEL
#   key: "{{ secret.ANTHROPIC_API_KEY }}"
#   price: {input: 3, output: 15}     # dollars for a million tokens
#
# With no `github`, a repair is a patch in .skillkeeper/proposals/.
# github:
#   repo: owner/name
#   token: "{{ secret.GITHUB_TOKEN }}"
#   reviewers: [name]

budget:
  time: 10m             # for one job, with its proof
  iterations: 5         # attempts by a model in one job
  turns: 30             # its replies in one attempt
  repairs_per_day: 3    # by a model, for each skill
  # usd: 5              # for one job. These two are the defaults, and need the model's `price`.
  # usd_per_day: 25
