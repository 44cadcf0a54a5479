"""The chaos run: writers, a seeded schedule of faults, and a checker. See docs/guarantees.md."""
