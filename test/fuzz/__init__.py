"""libFuzzer targets for what the project parses itself, and their runner."""
