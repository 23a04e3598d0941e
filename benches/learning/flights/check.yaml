goal: Find the cheapest morning flight (departing before 12:00) from one city to another this Saturday, and all fares under a limit
site: "{{ env.SITE_URL }}"
timezone: UTC
inputs:
  from: Oslo
  to: Lisbon
  limit: 250
  date: '{{ next("saturday") }}'
schema:
  type: object
  required: [flight, fares]
  properties:
    flight:
      description: The flight number of the cheapest flight that departs before 12:00.
      type: string
    fares:
      description: The current prices of all flights, at any time of day, that cost less than the limit.
      type: array
      minItems: 1
expect:
  - output: flight
    matches: '^[A-Z]{2}\d+$'
  - output: fares
    matches: '^€?\d+(\.\d+)?$'
