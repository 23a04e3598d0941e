goal: Set the hours between the checks of one watch, and read them back
site: "{{ env.SITE_URL }}"
inputs:
  watch: Teapot price
  hours: "8"
expect:
  - output: saved_hours
    equals: "{{ hours }}"
cases:
  - inputs: {hours: "12"}
