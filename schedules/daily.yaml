# Runs every skill daily at 09:00, in this machine's time zone.
cron: "0 9 * * *"

# timezone: America/New_York
# skills: ["shop/*"]
