"""Speed, memory and quality beside the peers. docs/performance.md says how to run it."""
