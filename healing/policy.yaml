# How skills are repaired, and where repairs are proposed.
#
# Without `model`, repairs use search only.
# model:
#   provider: anthropic       # or openai (any compatible server), gemini, ollama
#   name: MODEL
#   key: "{{ secret.ANTHROPIC_API_KEY }}"
#   price: {input: 3, output: 15}     # dollars per million tokens
#
# Without `github`, a repair is written as a patch in .skillkeeper/proposals/.
# github:
#   repo: owner/name
#   token: "{{ secret.GITHUB_TOKEN }}"
#   reviewers: [name]

budget:
  time: 10m             # time for one job, including its proof
  iterations: 5         # attempts by a model in one job
  turns: 30             # responses from the model in one attempt
  repairs_per_day: 3    # repairs by a model, for each skill
  # The two limits in dollars need the model's `price`. These are their defaults.
  # usd: 5              # for one job
  # usd_per_day: 25     # for the whole workspace
