goal: Find the status of a parcel
site: "{{ env.SITE_URL }}/a/"
inputs:
  parcel: PX-4471
expect:
  - output: status
    equals: Held at the Leeds depot
