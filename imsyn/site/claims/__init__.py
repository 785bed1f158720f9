"""Claims that check themselves: live numbers, verdicts, registration, review and weak foundations."""
