"""The built-in task: subject-verb agreement in an artificial language (Hobbs and McCoy 2026)."""
