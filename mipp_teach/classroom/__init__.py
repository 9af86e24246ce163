"""The `mipp-teach` command: opening the lessons, checking an install, and setting coursework."""
