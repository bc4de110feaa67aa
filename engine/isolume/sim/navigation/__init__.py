"""Where units can go, and how to get there."""
