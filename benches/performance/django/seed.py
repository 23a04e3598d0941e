"""Creates the database, the account that signs in, and a page full of users."""

import os

import django
from django.contrib.auth import get_user_model
from django.core.management import call_command

django.setup()
call_command("migrate", verbosity=0)

users = get_user_model().objects
users.create_superuser("ada", password=os.environ["PASSWORD"])
for number in range(60):
    users.create_user(f"user-{number:02}", email=f"user-{number:02}@shop.test")
